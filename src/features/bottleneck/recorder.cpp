#include "features/bottleneck/recorder.hpp"

#include <cmath>
#include <thread>

#include "base/text.hpp"
#include "features/bottleneck/evidence.hpp"
#include "features/bottleneck/trace_file.hpp"
#include "model/selection.hpp"
#include "os/files.hpp"

namespace gpuscope::bottleneck {
namespace {

/// To list the processes costs more than a sample does. One that ends is noticed at once.
constexpr std::chrono::milliseconds survey_interval(2100);
/// While there is no job. One that puts a GPU to work is looked for at once.
constexpr std::chrono::milliseconds survey_interval_without_job(500);

/// The GPU's firmware shares its memory with the job. Past this percent of the bandwidth it answers up to three times
/// more slowly, and the driver spins meanwhile. So every second sample is left out.
constexpr double busy_memory = 50;

/// Who the GPU is, and enough for the simulator to play it.
constexpr FieldId identity_fields[] = {field("index"),
                                       field("state"),
                                       field("name"),
                                       field("uuid"),
                                       field("pci.bus_id"),
                                       field("driver_version"),
                                       field("cuda_version"),
                                       field("memory.total"),
                                       field("memory.used"),
                                       field("memory.free"),
                                       field("memory.reserved"),
                                       field("mig.mode.current"),
                                       field("mig.gpu_instance"),
                                       field("mig.compute_instance")};

/// "python train.py" or "python -m vllm", with no folders and no other arguments.
std::string program_and_script(const Process& process) {
  constexpr std::size_t longest = 60;
  std::string text(file_name(process.program));
  const auto words = split(process.command, ' ');
  for (std::size_t i = 1; i < words.size() && text.starts_with("python"); ++i) {
    if (words[i] == "-m" && i + 1 < words.size()) text += " -m " + std::string(words[i + 1]);
    if (words[i].ends_with(".py")) text += ' ' + std::string(file_name(words[i]));
    if (!words[i].starts_with('-') || words[i] == "-m" || words[i] == "-c") break;
  }
  return printable(text.substr(0, longest));
}

/// The row of a later sample for this GPU or MIG instance, and that of its board.
std::pair<const Gpu*, const Gpu*> same_unit(const Machine& machine, const Gpu& unit) {
  for (const Gpu& board : machine.gpus) {
    if (board.label() == unit.label()) return {&board, &board};
    for (const Gpu& instance : board.instances) {
      if (instance.label() == unit.label()) return {&instance, &board};
    }
  }
  return {};
}

void forget_processes(std::vector<Gpu>& gpus) {
  for (Gpu& gpu : gpus) {
    if (gpu.processes) gpu.processes = no_reading(Reason::not_recorded);
    forget_processes(gpu.instances);
  }
}

}  // namespace

Recorder::Recorder(const System& system, Request sampled, Request surveyed, Trace::Subject subject)
    : system_(system),
      survey_request_(std::move(surveyed)),
      monitor_(subject == Trace::Subject::command
                   ? Monitor::isolated(system, std::move(sampled), sample_interval, survey_request_)
                   : Monitor(read_of_system(system, std::move(sampled), sample_interval), sample_interval)),
      trace_{.subject = subject, .host_cpus = host_.cpu_count()} {}

Result<Recorder> Recorder::start(const System& system, const BottleneckOptions& options, Trace::Subject subject) {
  if (!system.is_live()) return bad_input("a bottleneck shows only on the live machine, or in a trace of it");
  if (!options.trace_path.empty()) {
    if (const auto writable = os::check_writable(options.trace_path); !writable) return failure(writable.error());
  }
  // The condition is applied once, or a GPU would leave the trace whenever it paused.
  Selection selection = options.selection;
  const Condition where = std::exchange(selection.where, {});
  Request sampled{{field("index")}, {.instances = true}, selection, max_age_for(sample_interval)};
  std::ranges::copy(plain_fields, std::back_inserter(sampled.fields));
  if (options.use_gpm) std::ranges::copy(gpm_fields, std::back_inserter(sampled.fields));
  Request surveyed{
      where.fields(), {.instances = true, .processes = true, .process_load = true}, selection, sampled.max_age};
  std::ranges::copy(identity_fields, std::back_inserter(surveyed.fields));
  std::ranges::copy(limit_fields, std::back_inserter(surveyed.fields));

  Recorder recorder(system, std::move(sampled), std::move(surveyed), subject);
  auto machine = recorder.survey();
  if (!machine) return failure(machine.error());
  keep_matching(*machine, where);
  if (machine->gpus.empty()) return failure(ErrorKind::no_match, "no GPU matches");
  recorder.trace_.machine = *machine;
  recorder.trace_.machine.installation = nullptr;
  forget_processes(recorder.trace_.machine.gpus);
  recorder.note_tenants(*machine);
  recorder.started_ = Monitor::Clock::now();
  return recorder;
}

Result<Machine> Recorder::survey() {
  surveyed_ = Monitor::Clock::now();
  if (trace_.subject == Trace::Subject::command) return only_machine(monitor_.read_occasional());
  return system_.read(survey_request_);
}

void Recorder::note_tenants(const Machine& machine) {
  std::vector<Process> listed;
  tenants_.clear();
  for (const Gpu* unit : trace_.units()) {
    const Gpu* now = same_unit(machine, *unit).first;
    tenants_.push_back(now != nullptr ? tenants_of(*now) : std::vector<Tenant>());
    for (const Tenant& tenant : tenants_.back()) {
      if (std::ranges::count(listed, tenant.pid, &Process::pid) == 0)
        listed.push_back(*std::ranges::find(*now->processes, tenant.pid, &Process::pid));
    }
  }
  host_.follow(listed);
  for (const Process& process : listed) {
    TracedProcess& traced = trace_.processes[process.pid];
    // One that is ending has lost its name already.
    if (!process.program.empty())
      traced = {.user = process.user, .command = program_and_script(process), .job = process.workload.job.value_or("")};
    host_.describe(process.pid, trace_.subject == Trace::Subject::machine ? -1 : HostWatch::own_pid(), traced);
  }
}

Monitor::Clock::time_point Recorder::due() const {
  return monitor_.due() + (was_memory_busy_ ? 1 : 0) * sample_interval;
}

void Recorder::sample() {
  const Machine machine = only_machine(monitor_.sample()).value_or(Machine());
  const auto now = Monitor::Clock::now();
  const double time = std::round(std::chrono::duration<double>(now - started_).count() * 1000) / 1000;
  if (time <= last_time_) return;
  Sample sample{.time = time, .seconds = time - std::exchange(last_time_, time)};
  const bool all_run = host_.measure(sample);

  for (const Gpu* unit : trace_.units()) {
    const auto [gpu, board] = same_unit(machine, *unit);
    sample.gpus.push_back(gpu != nullptr ? GpuSample(*gpu, *board) : GpuSample());
  }

  was_memory_busy_ =
      std::ranges::any_of(sample.gpus, [](const GpuSample& gpu) { return gpu.get<"activity.dram">() > busy_memory; });

  const bool awaits_job = std::ranges::all_of(tenants_, &std::vector<Tenant>::empty);
  const bool is_busy = std::ranges::any_of(sample.gpus, [](const GpuSample& gpu) { return gpu.busy() > 0; });
  const bool turned_busy = !std::exchange(was_busy_, is_busy) && is_busy;
  const auto interval = awaits_job ? survey_interval_without_job : survey_interval;
  if (!all_run || (awaits_job && turned_busy) || now - surveyed_ > interval) {
    if (const auto surveyed = survey()) note_tenants(*surveyed);
  }
  for (std::size_t unit = 0; unit < sample.gpus.size(); ++unit) sample.gpus[unit].tenants = tenants_[unit];
  trace_.samples.add(std::move(sample));
}

void Recorder::record_for(std::chrono::nanoseconds duration) {
  const auto end = started_ + duration;
  do {
    std::this_thread::sleep_until(std::min(due(), end));
    sample();
  } while (monitor_.due() <= end);
}

Result<void> save_trace(const Trace& trace, const std::string& path) {
  return path.empty() ? Result<void>() : os::replace_file(path, trace_text(trace));
}

}  // namespace gpuscope::bottleneck
