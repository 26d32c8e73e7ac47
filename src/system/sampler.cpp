#include <gpuscope/sampler.hpp>

namespace gpuscope {

Sampler::Sampler(System system, Request request, std::chrono::nanoseconds interval)
    : system_(std::move(system)),
      request_(std::move(request)),
      interval_(std::max(interval, std::chrono::nanoseconds(1))) {}

Result<Machine> Sampler::sample() {
  auto machine = system_.read(request_);
  const auto now = Clock::now();
  if (machine && !std::exchange(started_, true)) {
    // The first sample pays for starting the driver, so the schedule counts from its end.
    due_ = now;
    const auto sample_timeout = std::max<std::chrono::nanoseconds>(interval_, std::chrono::seconds(1));
    system_ = system_.with_timeout(std::min(system_.options().timeout, sample_timeout));
  }
  if (now >= due_) due_ += ((now - due_) / interval_ + 1) * interval_;
  return machine;
}

}  // namespace gpuscope
