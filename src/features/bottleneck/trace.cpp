#include "features/bottleneck/trace.hpp"

#include <cmath>

#include "base/text.hpp"
#include "model/usage.hpp"
#include "model/values.hpp"

namespace gpuscope::bottleneck {
namespace {

constexpr FieldId reasons_field = field("clocks_event_reasons.active");

double sampled_number(const Gpu& gpu, FieldId id) {
  const auto reading = gpu.reading(id);
  if (!reading) return unmeasured;
  if (id != reasons_field) return number_in(*reading).value_or(unmeasured);
  const auto bits = parse_hex(to_string(*reading));
  return bits ? static_cast<double>(*bits & 0xffff) : unmeasured;
}

/// No less than its line in a file.
std::size_t size_in_file(const Sample& sample) {
  const auto of_process = [](const ProcessSample& process) { return 90 + 50 * process.threads.size(); };
  std::size_t bytes = 60;
  for (const GpuSample& gpu : sample.gpus) bytes += 170 + 32 * gpu.tenants.size();
  for (const JobSample& job : sample.jobs) {
    bytes += 25 + of_process(job.own);
    for (const ProcessSample& child : job.children) bytes += of_process(child);
  }
  return bytes;
}

std::int64_t window_of(const Sample& sample) {
  return static_cast<std::int64_t>(sample.time / Samples::window_seconds);
}

}  // namespace

std::vector<Tenant> tenants_of(const Gpu& gpu) {
  constexpr std::size_t most_tenants = 32;
  const auto number = [](const Reading<std::int64_t>& reading) {
    return reading ? static_cast<double>(*reading) : unmeasured;
  };
  std::vector<Tenant> tenants;
  for (const Process* process : compute_processes(gpu)) {
    if (tenants.size() < most_tenants)
      tenants.push_back({.pid = process->pid, .load = number(process->load), .memory = number(process->memory)});
  }
  return tenants;
}

GpuSample::GpuSample(const Gpu& gpu, const Gpu& board) : values() {
  std::ranges::transform(sampled_fields, values.begin(), [&](FieldId id) {
    return sampled_number(describe(id).section == Section::clocks ? board : gpu, id);
  });
}

double GpuSample::busy() const {
  const double graphics = get<"activity.graphics">();
  return std::isnan(graphics) ? get<"utilization.gpu">() : std::min(graphics, 100.0);
}

void GpuSample::copy_to(Gpu& gpu) const {
  for (std::size_t column = 0; column < values.size(); ++column) {
    const FieldId id = sampled_fields[column];
    if (std::isnan(values[column])) {
      gpu.set(id, no_reading(Reason::not_supported));
    } else if (id == reasons_field) {
      gpu.set(id, event_mask_text(std::llround(values[column])));
    } else if (describe(id).kind.type == Type::integer) {
      gpu.set(id, std::int64_t{std::llround(values[column])});
    } else {
      gpu.set(id, values[column]);
    }
  }
}

bool is_xla_thread(std::string_view name) {
  const std::string text = lower(name);
  return text.find("xla") != std::string::npos || text.find("pjrt") != std::string::npos;
}

const JobSample* Sample::job(std::int64_t pid) const {
  const auto found = std::ranges::find(jobs, pid, [](const JobSample& one) { return one.own.pid; });
  return found == jobs.end() ? nullptr : &*found;
}

void Samples::add(Sample sample) {
  const std::int64_t window = window_of(sample);
  if (!samples_.empty() && window != window_of(samples_.back())) {
    // The latest whole window always stays, since a hang shows at the end.
    thin(window - 2, window - 2);
    while (bytes_ > most_bytes && stride_ < window) {
      stride_ *= 2;
      thin(0, window - 2);
    }
  }
  bytes_ += size_in_file(sample);
  samples_.push_back(std::move(sample));
}

void Samples::thin(std::int64_t first_window, std::int64_t last_window) {
  const auto is_dropped = [&](const Sample& sample) {
    if (window_of(sample) > last_window || window_of(sample) % stride_ == 0) return false;
    bytes_ -= size_in_file(sample);
    return true;
  };
  const auto first = std::ranges::lower_bound(samples_, first_window, {}, window_of);
  samples_.erase(std::remove_if(first, samples_.end(), is_dropped), samples_.end());
}

std::vector<const Gpu*> Trace::units() const {
  std::vector<const Gpu*> all;
  for (const Gpu& gpu : machine.gpus) {
    if (gpu.instances.empty()) all.push_back(&gpu);
    for (const Gpu& instance : gpu.instances) all.push_back(&instance);
  }
  return all;
}

void Trace::remove_gpm() {
  for (Sample& sample : samples.all()) {
    for (GpuSample& gpu : sample.gpus) std::ranges::fill(std::span(gpu.values).last(std::size(gpm_fields)), unmeasured);
  }
}

}  // namespace gpuscope::bottleneck
