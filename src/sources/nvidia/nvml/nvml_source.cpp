#include "sources/nvidia/nvml/nvml_source.hpp"

#include <gpuscope/system.hpp>

#include "base/contains.hpp"
#include "model/names.hpp"
#include "model/peers.hpp"
#include "sources/nvidia/nvml/lists.hpp"

namespace gpuscope {
namespace {

using Driver = NvmlSource::Driver;

Result<std::shared_ptr<const Driver>> start_nvml() {
  const auto started = std::chrono::steady_clock::now();
  const auto api = nvml::open();
  if (!api) return failure(api.error());
  unsigned count = 0;
  if (const auto status = (*api)->nvmlDeviceGetCount_v2(&count); status != nvml::SUCCESS) {
    return failure(nvml::error_for(**api, status, "the NVIDIA driver cannot count its GPUs"));
  }
  if (count == 0) return failure(ErrorKind::no_gpu, "the NVIDIA driver is loaded, and shows no GPU");
  if (count > 1024) return failure(ErrorKind::driver_failed, "the NVIDIA driver gives an impossible number of GPUs");
  Driver driver{.api = *api, .start_time = std::chrono::steady_clock::now() - started};
  for (unsigned index = 0; index < count; ++index) {
    driver.slots.emplace_back(new NvmlSource::GpuSlot{.reader{*api, index}});
  }
  return std::make_shared<const Driver>(std::move(driver));
}

// A round of its own, among the GPUs that answered: one hung GPU must not take its peers with it.
void add_peers(const Driver& driver, std::vector<Gpu>& gpus, os::Deadline deadline) {
  for (std::size_t from = 0; from < gpus.size(); ++from) {
    if (!gpus[from].answers()) continue;
    if (gpus[from].links == no_reading(Reason::driver_error)) {
      gpus[from].peers = no_reading(Reason::driver_error);
      continue;
    }
    gpus[from].peers.emplace();
    for (std::size_t to = 0; to < gpus.size(); ++to) {
      if (to == from || !gpus[to].answers() || !gpus[to].get<"pci.bus_id">()) continue;
      const auto ask = [api = driver.api, near = driver.slots[from], far = driver.slots[to]]() -> Reading<Peer::Path> {
        const auto first = near->reader.handle();
        const auto second = far->reader.handle();
        return first && second ? nvml::read_path(*api, *first, *second) : no_reading(Reason::gpu_lost);
      };
      Peer& peer = gpus[from].peers->emplace_back(nvlink_peer(gpus[from], gpus[to]));
      peer.path = driver.slots[from]->thread.fetch(ask, deadline).value_or(no_reading(Reason::timed_out));
    }
  }
}

}  // namespace

std::chrono::nanoseconds start_timeout(std::chrono::nanoseconds timeout) {
  return timeout < Options().timeout ? timeout : std::max<std::chrono::nanoseconds>(timeout, std::chrono::seconds(45));
}

std::chrono::nanoseconds NvmlSource::start_time() const {
  const auto driver = opening_->opened();
  return driver ? driver->start_time : std::chrono::nanoseconds();
}

bool NvmlSource::is_open() const { return opening_->opened() != nullptr; }

Result<std::shared_ptr<const Driver>> NvmlSource::open(os::Deadline deadline) const {
  if (auto driver = opening_->opened()) return driver;
  const auto start = [opening = opening_]() -> Result<std::shared_ptr<const Driver>> {
    if (auto driver = opening->opened()) return driver;
    auto driver = start_nvml();
    const std::lock_guard lock(opening->mutex);
    opening->driver = driver.value_or(nullptr);
    return driver;
  };
  return opening_->thread.call("the NVIDIA driver", start, deadline);
}

std::vector<Gpu> NvmlSource::read(const Driver& driver, const nvml::Question& question, const GpuIndices& only,
                                  os::Deadline deadline) {
  struct Job {
    std::size_t index;
    std::shared_ptr<nvml::Progress> progress = std::make_shared<nvml::Progress>();
    os::DeadlineThread::Pending pending{};
  };
  std::vector<Job> jobs;
  for (std::size_t index = 0; index < driver.slots.size(); ++index) {
    if (!only || contains(*only, static_cast<std::int64_t>(index))) jobs.push_back({index});
  }
  const auto work = [&](const Job& job) {
    return
        [slot = driver.slots[job.index], progress = job.progress, question] { slot->reader.read(question, *progress); };
  };

  std::vector<Gpu> gpus(driver.slots.size());
  const bool alone = jobs.size() == 1;
  for (Job& job : jobs) {
    if (!alone) job.pending = driver.slots[job.index]->thread.start(work(job), deadline);
  }
  for (Job& job : jobs) {
    const bool in_time = alone ? driver.slots[job.index]->thread.run(work(job), deadline) : job.pending.wait();
    gpus[job.index] = job.progress->take();
    if (!in_time) gpus[job.index].set_state(State::timeout);
  }
  for (std::int64_t index = 0; index < std::ssize(gpus); ++index) gpus[index].set(field("index"), index);
  if (question.lists.peers) add_peers(driver, gpus, deadline);
  return gpus;
}

}  // namespace gpuscope
