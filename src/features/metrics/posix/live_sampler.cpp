#include "features/metrics/posix/live_sampler.hpp"

#include <utility>

#include "base/contains.hpp"
#include "health/check.hpp"
#include "health/verdict.hpp"
#include "sources/nvidia/kernel/access.hpp"
#include "sources/nvidia/kernel/network_files.hpp"
#include "system/finish.hpp"

namespace gpuscope::serve {
namespace {

/// A new sampling process must send its first sample before the old one is stale.
constexpr std::chrono::seconds longest_wait_for_cuda(2);

// When a cgroup takes the devices from a running process, NVML gives the same error as for a GPU that is lost.
void tell_denied_from_lost(Machine& machine, Installation& installation) {
  if (!contains(machine.gpus, State::lost, &Gpu::state)) return;
  installation.control = kernel::look_at_node("/dev/nvidiactl");
  for (Gpu& gpu : machine.gpus) {
    const auto card = std::ranges::find(installation.cards, gpu.get<"pci.bus_id">().value_or(""), &Card::bus_id);
    const bool is_denied = installation.control.refused() || (card != installation.cards.end() && card->node.refused());
    if (gpu.state() == State::lost && is_denied) gpu.set_state(State::no_permission);
  }
}

// The container runtime makes no node for a card that the driver could not start, which then looks like another job's.
void count_no_card_as_withheld(Installation& installation) {
  for (Card& card : installation.cards) {
    if (!card.node.refused()) card.node.access = DeviceNode::Access::usable;
  }
}

// The library drops the installation with the GPUs that --gpu leaves out. The server still needs the log of the rest.
Installation without_other_cards(Installation installation, const Machine& selected) {
  const auto is_of_another = [&](const auto& part) { return health::gpu_at(selected, part.bus_id) == nullptr; };
  std::erase_if(installation.cards, is_of_another);
  if (installation.log) std::erase_if(installation.log->xids, is_of_another);
  return installation;
}

}  // namespace

LiveSampler::LiveSampler(const Schedule& schedule, const Request& whole_machine, Startup cuda)
    : schedule_(schedule), read_(read_of_system(schedule.hosts.front().system, whole_machine, schedule.interval)) {
  if (!schedule.cuda_probe_interval) return;
  Options options = schedule.hosts.front().system.options();
  // No sample waits for the probe, so a short --timeout need not make a slow CUDA a hung one.
  if (!schedule.once && options.timeout.count() != 0) options.timeout = std::max(options.timeout, Options().timeout);
  probe_.emplace(options, *schedule.cuda_probe_interval, std::move(cuda));
  if (!schedule.once) return;
  // The one sample waits for CUDA, which can start meanwhile.
  const Request modes{{field("virtualization_mode"), field("mig.mode.current")}, {.instances = true}};
  if (const auto machine = schedule.hosts.front().system.read(modes)) probe_->start_if_due(*machine);
}

Startup LiveSampler::cuda_startup(const Machine& sample) {
  if (!probe_) return {};
  probe_->start_if_due(sample);
  if (schedule_.once) {
    probe_->wait(std::nullopt);
  } else if (std::exchange(is_first_, false)) {
    probe_->wait(longest_wait_for_cuda);
  }
  return probe_->outcome();
}

std::shared_ptr<const Network> LiveSampler::network_of(const Machine& sample) {
  // Each counter of a port is a call to the card's firmware.
  constexpr std::chrono::seconds network_interval(15);
  const auto now = std::chrono::steady_clock::now();
  if (!network_ || now - network_read_ >= network_interval) {
    network_ = std::make_shared<const Network>(kernel::read_network(sample.gpus));
    network_read_ = now;
  }
  return network_;
}

Result<Machine> LiveSampler::sample() {
  auto machine = only_machine(read_());
  if (!machine) return machine;
  Installation installation = machine->installation ? *machine->installation : Installation();
  tell_denied_from_lost(*machine, installation);
  if (schedule_.was_given_every_gpu) count_no_card_as_withheld(installation);
  installation.cuda = cuda_startup(*machine);
  machine->installation = std::make_shared<const Installation>(installation);
  machine->network = network_of(*machine);
  const Selection& selection = schedule_.request.selection;
  health::assess(*machine, selection.ignored_findings);
  if (selection.gpus.empty()) return machine;

  machine->warnings.clear();  // The selection warns anew of the GPUs that it keeps.
  auto selected = select_from(std::move(*machine), schedule_.request);
  if (selected) {
    selected->installation =
        std::make_shared<const Installation>(without_other_cards(std::move(installation), *selected));
  }
  return selected;
}

}  // namespace gpuscope::serve
