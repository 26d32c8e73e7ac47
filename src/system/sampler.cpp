#include <gpuscope/sampler.hpp>

#include "base/without_throwing.hpp"
#include "os/thread.hpp"

namespace gpuscope {
namespace {

/// A laptop's GPU cannot fall asleep while any process has NVML open, so this opens it for one read alone.
Result<Machine> read_and_close(const Options& options, const Request& request) {
  return without_throwing([&] {
    auto system = std::make_shared<const System>(System::live(options));
    auto machine = system->read(request);
    os::start_detached([last_owner = std::move(system)] {});  // To close NVML can hang too.
    return machine;
  });
}

}  // namespace

Sampler::Sampler(System system, Request request, std::chrono::nanoseconds interval)
    : system_(std::move(system)),
      request_(std::move(request)),
      interval_(std::max(interval, std::chrono::nanoseconds(1))) {}

Result<Machine> Sampler::sample() {
  // To open NVML takes 20 ms, and a GPU needs seconds of quiet to fall asleep.
  const bool lets_it_sleep = system_.is_live() && system_.options().no_wake && interval_ >= std::chrono::seconds(1);
  auto machine = lets_it_sleep ? read_and_close(system_.options(), request_) : system_.read(request_);
  const auto now = Clock::now();
  if (machine && !std::exchange(started_, true)) {
    // The first sample pays for starting the driver, so the schedule counts from its end.
    due_ = now;
    const auto sample_timeout = std::max<std::chrono::nanoseconds>(interval_, std::chrono::seconds(1));
    if (!lets_it_sleep) system_ = system_.with_timeout(std::min(system_.options().timeout, sample_timeout));
  }
  if (now >= due_) due_ += ((now - due_) / interval_ + 1) * interval_;
  return machine;
}

}  // namespace gpuscope
