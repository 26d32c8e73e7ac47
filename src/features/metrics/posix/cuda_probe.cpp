#include "features/metrics/posix/cuda_probe.hpp"

#include <gpuscope/diagnosis.hpp>

#include "health/verdict.hpp"

namespace gpuscope::serve {

CudaProbe::CudaProbe(Options options, std::chrono::nanoseconds interval) : options_(options), interval_(interval) {
  start();
}

void CudaProbe::start() {
  due_ = std::chrono::steady_clock::now() + interval_;
  running_ = std::async(std::launch::async, [options = options_] {
    const auto machine = examine({.fields = {field("state")}}, options);
    return machine && machine->installation ? machine->installation->cuda : Startup();
  });
}

void CudaProbe::wait() const {
  if (running_.valid()) running_.wait();
}

void CudaProbe::add_outcome(Machine& sample, std::span<const std::string> ignored) {
  const bool has_ended = running_.valid() && running_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  if (has_ended) outcome_ = running_.get();
  if (!running_.valid() && std::chrono::steady_clock::now() >= due_) start();
  if (outcome_.outcome == Startup::Outcome::untried || !sample.installation) return;

  Installation installation = *sample.installation;
  installation.cuda = outcome_;
  sample.installation = std::make_shared<const Installation>(std::move(installation));
  health::assess(sample, ignored);
}

}  // namespace gpuscope::serve
