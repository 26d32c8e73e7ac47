#pragma once

#include <gpuscope/request.hpp>
#include <map>

// A machine as Prometheus metrics, which docs/metrics.md describes.
namespace gpuscope {

/// The Xid errors that the driver has reported of one GPU.
struct XidLog {
  struct Tally {
    std::int64_t count = 0;
    double last_seen = 0;  ///< Unix time
  };
  std::map<std::int64_t, Tally> by_code;
  std::int64_t last_code = 0;
};

/// A GPU, with what only watching it for a while can tell.
struct WatchedGpu {
  Gpu gpu;
  std::optional<XidLog> xids{};         ///< Nothing unless the driver reports them to us
  std::optional<double> nvlink_rate{};  ///< Bytes a second, both ways, between the last two samples
};

struct Observation {
  std::string host;
  Origin origin = Origin::measured;
  bool driver_up = false;
  std::vector<WatchedGpu> gpus;
};

enum class Naming { gpuscope, dcgm, dcgm_4_9 };
inline constexpr std::string_view naming_names[] = {"gpuscope", "dcgm", "dcgm-4.9"};

struct MetricsOptions {
  std::vector<Naming> namings;
  std::vector<FieldId> fields;  ///< Those that get a metric under gpuscope's names
  bool processes = false;
  bool full_commands = false;
  std::optional<std::string> host{};  ///< For dcgm-exporter's labels, in place of the machine's own name
};

/// Cheap to read, and what operators chart and alert on.
[[nodiscard]] std::span<const FieldId> default_metric_fields();

/// What must be read for these metrics.
[[nodiscard]] Request metrics_request(const MetricsOptions& options);
[[nodiscard]] std::string metrics_text(const Observation& observation, const MetricsOptions& options);

}  // namespace gpuscope
