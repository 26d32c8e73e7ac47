#pragma once

#include <array>
#include <gpuscope/gpu.hpp>
#include <limits>
#include <map>

// What was seen of the GPUs and their jobs, up to five times a second. Verdicts are pure functions of it.
namespace gpuscope::bottleneck {

/// A figure that was not measured. Every comparison with it is false, so no rule can fire on it.
inline constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

/// A GPM sample takes the driver about 2 ms, and NVML's utilization changes no faster than this.
inline constexpr std::chrono::milliseconds sample_interval(200);

/// What every card has. The reasons for the clocks are kept as the number that their mask spells.
inline constexpr FieldId plain_fields[] = {field("utilization.gpu"),
                                           field("utilization.memory"),
                                           field("power.draw"),
                                           field("clocks.sm"),
                                           field("pcie.rx"),
                                           field("pcie.tx"),
                                           field("clocks_event_reasons.active")};
inline constexpr FieldId gpm_fields[] = {
    field("activity.graphics"), field("activity.sm"),   field("activity.occupancy"), field("activity.tensor"),
    field("activity.dram"),     field("activity.fp64"), field("activity.fp32"),      field("activity.fp16"),
    field("activity.integer"),  field("nvlink.rx"),     field("nvlink.tx")};
inline constexpr auto sampled_fields = [] {
  std::array<FieldId, std::size(plain_fields) + std::size(gpm_fields)> all{};
  std::ranges::copy(gpm_fields, std::ranges::copy(plain_fields, all.begin()).out);
  return all;
}();

/// A process that NVML lists on a GPU.
struct Tenant {
  std::int64_t pid = 0;
  double load = unmeasured;  ///< Percent
  double memory = unmeasured;
};

/// Those of its processes that compute.
[[nodiscard]] std::vector<Tenant> tenants_of(const Gpu& gpu);

struct GpuSample {
  GpuSample() { values.fill(unmeasured); }
  /// A MIG instance has the clocks of its `board`.
  GpuSample(const Gpu& gpu, const Gpu& board);

  template <FieldName name>
  [[nodiscard]] double get() const {
    constexpr std::size_t column = std::ranges::find(sampled_fields, name.id) - sampled_fields.begin();
    return std::get<column>(values);
  }
  /// Percent of the time in which a kernel ran. Without GPM, copies count too.
  [[nodiscard]] double busy() const;
  /// The reverse of the constructor.
  void copy_to(Gpu& gpu) const;

  std::array<double, sampled_fields.size()> values;
  std::vector<Tenant> tenants;
};

/// Times are in CPUs: 1 is all the time of one.
struct ThreadSample {
  std::int64_t tid = 0;
  std::string name{};
  char state = 'S';  ///< At the end of the sample, as in ps
  double cpu = 0;
  double wait = 0;  ///< On the run queue
};

/// By its name.
[[nodiscard]] bool is_xla_thread(std::string_view name);

struct ProcessSample {
  std::int64_t pid = 0;
  double cpu = 0;
  double system = 0;  ///< The part of it in the kernel
  // Bytes a second. Only the process's own user may see them.
  double read = unmeasured;     ///< From any file, pipe or terminal
  double written = unmeasured;  ///< To any
  double disk_read = unmeasured;
  double disk_written = unmeasured;
  std::vector<ThreadSample> threads{};  ///< The main thread, and those that did something
};

/// A tenant with its descendants.
struct JobSample {
  ProcessSample own{};
  std::vector<ProcessSample> children{};
  double brief_children_cpu = 0;  ///< Of those that came and went between two samples
  double throttled = unmeasured;  ///< The share of its cgroup's periods in which the CPU quota ran out
};

struct Sample {
  double time = 0;  ///< Of its end, in seconds from the start of the trace
  double seconds = 0;
  double idle_cpus = unmeasured;  ///< Of the whole host
  std::vector<GpuSample> gpus{};  ///< As in Trace::units
  std::vector<JobSample> jobs{};

  [[nodiscard]] double start() const { return time - seconds; }
  [[nodiscard]] const JobSample* job(std::int64_t pid) const;
};

/// What does not change about a tenant.
struct TracedProcess {
  std::string user{};
  std::string command{};      ///< The program and its script. Other arguments may hold secrets
  std::string job{};          ///< Slurm's number
  std::int64_t launcher = 0;  ///< Its parent, unless that is a shell, which starts unrelated jobs
  bool is_ours = false;       ///< It descends from the command, or from the program that profiles itself
  bool uses_xla = false;      ///< As JAX does
  double cpus = unmeasured;   ///< In its affinity mask
  double quota = unmeasured;  ///< In CPUs
};

/// Keeps a run of any length within a fixed size. Merging samples would blur the gaps that the verdict is read from, so
/// whole windows are dropped instead, evenly: first every second one, then three in four, and so on.
class Samples {
 public:
  static constexpr double window_seconds = 5;
  static constexpr std::size_t most_bytes = 24 << 20;  ///< In a file

  void add(Sample sample);
  [[nodiscard]] const std::vector<Sample>& all() const { return samples_; }
  [[nodiscard]] std::vector<Sample>& all() { return samples_; }

 private:
  void thin(std::int64_t first_window, std::int64_t last_window);

  std::vector<Sample> samples_;
  std::size_t bytes_ = 0;
  std::int64_t stride_ = 1;
};

struct Trace {
  enum class Subject { machine, command, block };

  Machine machine{};  ///< Fixed facts and limits
  Subject subject = Subject::machine;
  double host_cpus = unmeasured;
  std::map<std::int64_t, TracedProcess> processes{};  ///< By pid
  Samples samples{};

  /// What is judged: each GPU, or in its place its MIG instances.
  [[nodiscard]] std::vector<const Gpu*> units() const;
  /// Leaves what a card without GPM would have shown.
  void remove_gpm();
};

}  // namespace gpuscope::bottleneck
