#include "system/monitor.hpp"

#include <thread>

#include "base/without_throwing.hpp"
#include "os/thread.hpp"

namespace gpuscope {
namespace {

/// A laptop's GPU cannot fall asleep while any process has NVML open, so this opens it for one read alone.
Result<Machine> read_and_close(const Options& options, const Request& request) {
  auto system = std::make_shared<const System>(System::live(options));
  auto machine = system->read(request);
  os::start_detached([last_owner = std::move(system)] {});  // To close NVML can hang too.
  return machine;
}

}  // namespace

Monitor::Monitor(Read read, std::chrono::nanoseconds interval)
    : read_(std::move(read)), interval_(std::max(interval, std::chrono::nanoseconds(1))) {}

Monitor::Monitor(SamplingChild::Setup child, std::chrono::nanoseconds interval) : Monitor(Read(), interval) {
  child_.emplace(std::move(child), interval);
}

Monitor Monitor::isolated(const System& system, Request request, std::chrono::nanoseconds interval,
                          Request occasional) {
  const auto job = [system, read = read_of_system(system, std::move(request), interval),
                    occasional = std::move(occasional)](os::Worker::Parent& parent) -> Result<Json> {
    while (const auto question = parent.receive()) {
      Fleet fleet =
          os::decode<TakeSample>(*question).value().occasional ? fleet_of_one(system.read(occasional)) : read();
      for (Machine& machine : fleet.machines) machine.installation = nullptr;  // It is large, and has been judged.
      parent.send(os::encode(SampleTaken{std::move(fleet)}));
    }
    return Json();
  };
  return {SamplingChild::Setup{.name = "the NVIDIA driver", .job = job, .timeout = system.options().timeout}, interval};
}

Fleet Monitor::sample() {
  auto read = without_throwing([&]() -> Result<Fleet> { return child_ ? ask_child({}) : read_(); });
  Fleet fleet = read ? std::move(*read) : Fleet{.errors = {read.error()}};
  schedule_after(fleet);
  return fleet;
}

Fleet Monitor::next(Clock::time_point latest) {
  std::this_thread::sleep_until(std::min(due_, latest));
  return sample();
}

void Monitor::start_from(Clock::time_point first_sample) {
  has_started_ = true;
  due_ = first_sample + interval_;
}

void Monitor::schedule_after(const Fleet& sample) {
  const auto now = Clock::now();
  if (child_ && !child_->is_running()) {
    has_started_ = false;
    due_ = now + std::clamp<std::chrono::nanoseconds>(interval_, std::chrono::seconds(1), std::chrono::seconds(10));
  } else if (!has_started_ && !sample.machines.empty()) {
    start_from(now);  // The first sample pays for starting the driver, so the schedule counts from its end.
  } else if (now >= due_) {
    due_ += ((now - due_) / interval_ + 1) * interval_;
  }
}

Fleet Monitor::ask_child(TakeSample question) {
  if (const auto asked = child_->ask(question); !asked) return {.errors = {asked.error()}};
  return child_->receive(os::Deadline::max()).value_or(Fleet());
}

Fleet Monitor::read_occasional() { return ask_child({.occasional = true}); }

std::optional<Fleet> Monitor::poll() {
  auto fleet = child_->receive(Clock::now());
  if (!fleet && !child_->answer_due() && Clock::now() >= due_) {
    if (const auto asked = child_->ask({}); !asked) fleet = Fleet{.errors = {asked.error()}};
  }
  if (!fleet) return std::nullopt;
  schedule_after(*fleet);
  // A job that ends by itself has already said why.
  if (fleet->machines.empty() && fleet->errors.empty()) return std::nullopt;
  return fleet;
}

void Monitor::replace_child() {
  child_->stop();
  has_started_ = false;
  due_ = Clock::now();
}

std::chrono::nanoseconds max_age_for(std::chrono::nanoseconds interval) {
  // Half an interval less, so that a sample that is a little early or late falls on the same side.
  return std::min<std::chrono::nanoseconds>(5 * interval, std::chrono::seconds(5)) - interval / 2;
}

Monitor::Read read_of_system(System system, Request request, std::chrono::nanoseconds interval) {
  // To open NVML takes 20 ms, and a GPU needs seconds of quiet to fall asleep.
  if (system.is_live() && system.options().no_wake && interval >= std::chrono::seconds(1)) {
    return [options = system.options(), request = std::move(request)] {
      return fleet_of_one(read_and_close(options, request));
    };
  }
  const auto later_timeout =
      std::min(system.options().timeout, std::max<std::chrono::nanoseconds>(interval, std::chrono::seconds(1)));
  return [system = std::move(system), request = std::move(request), later_timeout]() mutable {
    auto machine = system.read(request);
    if (machine) system = system.with_timeout(later_timeout);
    return fleet_of_one(std::move(machine));
  };
}

Monitor::Read keeping_standard_input(std::span<const std::string> sources, Monitor::Read read) {
  if (std::ranges::find(sources, "-") == sources.end()) return read;
  return [read = std::move(read), first = std::optional<Fleet>()]() mutable {
    if (!first) first = read();
    return *first;
  };
}

Fleet fleet_of_one(Result<Machine> machine) {
  if (!machine) return {.errors = {machine.error()}};
  Fleet fleet;
  fleet.machines.push_back(std::move(*machine));
  return fleet;
}

Result<Machine> only_machine(Fleet fleet) {
  if (!fleet.errors.empty()) return failure(fleet.errors.front());
  if (fleet.machines.empty()) return failure(ErrorKind::driver_failed, "the sampling process has ended");
  return std::move(fleet.machines.front());
}

}  // namespace gpuscope
