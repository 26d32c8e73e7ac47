#pragma once

#include <gpuscope/request.hpp>
#include <map>
#include <mutex>
#include <utility>

#include "model/field_set.hpp"
#include "sources/nvidia/nvml/activity.hpp"
#include "sources/nvidia/nvml/lists.hpp"

namespace gpuscope::nvml {

/// What to read of a GPU, as in a Request.
struct Question {
  FieldSet fields;
  Lists lists;
  std::chrono::nanoseconds max_age{};
};

/// What a worker has read so far. If the worker hangs, the caller takes it as it stands.
class Progress {
 public:
  template <class Change>
  void update(Change change) {
    const std::lock_guard lock(mutex_);
    change(gpu_);
  }
  [[nodiscard]] Gpu take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(gpu_, Gpu());
  }

 private:
  std::mutex mutex_;
  Gpu gpu_;
};

/// One GPU as NVML shows it. Every call may block forever, and only one may run at a time.
class DeviceReader {
 public:
  DeviceReader(const std::shared_ptr<const Api>& api, unsigned index) : api_(api), index_(index), activity_(api) {}

  /// Always sets `state`. Fixed facts are asked of the driver once.
  void read(const Question& question, Progress& progress);
  /// Of the GPU, or of one of its MIG instances.
  [[nodiscard]] Result<Device> handle(std::optional<std::int64_t> instance = {}) const;

 private:
  class Calls;

  void read_fields(Calls& calls, const Question& question, Progress& progress);
  Reading<Value> read_field(Calls& calls, FieldId id);
  void read_lists(Calls& calls, const Question& question, Progress& progress);
  [[nodiscard]] std::vector<Gpu> read_instances(Device device, const Question& question);
  void add_activity(std::vector<Gpu>& instances, Device device, const Question& question);

  std::shared_ptr<const Api> api_;
  unsigned index_;
  ActivityMeter activity_;
  std::map<unsigned, ActivityMeter> instance_activity_;  ///< By GPU instance id
  ProcessLoads process_loads_;
  Gpu fixed_facts_;
  Gpu recent_;  ///< Readings that seldom change, none of them older than `recent_since_`
  std::chrono::steady_clock::time_point recent_since_;
};

/// The fields in which a MIG instance differs from its GPU.
inline constexpr FieldId instance_fields[] = {field("name"),
                                              field("uuid"),
                                              field("sm.count"),
                                              field("memory.total"),
                                              field("memory.used"),
                                              field("memory.free"),
                                              field("memory.reserved"),
                                              field("bar1.total"),
                                              field("bar1.used"),
                                              field("mig.gpu_instance"),
                                              field("mig.compute_instance")};

}  // namespace gpuscope::nvml
