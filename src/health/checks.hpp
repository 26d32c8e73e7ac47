#pragma once

#include <gpuscope/diagnosis.hpp>

#include "model/installation.hpp"

// The checks of diagnose(). Each is a pure function that adds what it finds.
namespace gpuscope::checks {

inline constexpr std::string_view ids[] = {"no-gpu",
                                           "no-driver",
                                           "version-mismatch",
                                           "stub-library",
                                           "compat-library",
                                           "no-cuda",
                                           "no-nvml",
                                           "driver-failed",
                                           "driver-crashed",
                                           "driver-hung",
                                           "fabric-manager",
                                           "uvm-missing",
                                           "no-permission",
                                           "gpus-withheld",
                                           "visible-devices",
                                           "device-order",
                                           "no-instances",
                                           "gpu-lost",
                                           "gpu-missing",
                                           "gpu-count",
                                           "gpu-asleep",
                                           "reset-needed",
                                           "ecc",
                                           "row-remap",
                                           "throttled",
                                           "link-degraded",
                                           "nvlink-down",
                                           "xid",
                                           "odd-one-out",
                                           "launch-failed"};

void this_id_is_not_listed();

/// An id that is checked against the list when compiled.
struct Id {
  consteval Id(const char* name) : text(name) {
    if (std::ranges::count(ids, text) == 0) this_id_is_not_listed();
  }
  std::string_view text;
};

struct Report {
  const Machine& machine;
  std::vector<Finding> findings{};

  void add(Id id, Severity severity, std::string message, std::string fix);
  /// The message goes on from "GPU 3 (00000000:61:00.0)". In the fix, "{gpu}" stands for the bus id.
  void add(const Gpu& gpu, Id id, Severity severity, std::string_view message, std::string fix);
  [[nodiscard]] bool has(Id id) const { return std::ranges::count(findings, id.text, &Finding::id) != 0; }
};

[[nodiscard]] const Gpu* gpu_at(const Machine& machine, std::string_view bus_id);

// Of the installation.
void driver(Report& report, const Installation& installation);
void cards(Report& report, const Installation& installation);
void cuda(Report& report, const Installation& installation);
void xids(Report& report, const Installation& installation);

// Of the GPUs together.
void answers(Report& report);
void numbering(Report& report);

// Of one GPU that answers.
void memory(Report& report, const Gpu& gpu);
void spare_rows(Report& report, const Gpu& gpu);
void recovery(Report& report, const Gpu& gpu);
void slowdown(Report& report, const Gpu& gpu);
void pcie_link(Report& report, const Gpu& gpu);
void nvlinks(Report& report, const Gpu& gpu);
void fabric(Report& report, const Gpu& gpu);
void failed_launch(Report& report, const Gpu& gpu, const Error& cause);

/// Adds to each machine's diagnosis.
void odd_ones_out(std::span<const Machine> fleet, std::span<Diagnosis> diagnoses);

}  // namespace gpuscope::checks
