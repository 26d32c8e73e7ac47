// Whether every card is there, answers, and has the number that people expect.
#include "base/text.hpp"
#include "health/checks.hpp"
#include "model/names.hpp"

namespace gpuscope::checks {
namespace {

using enum Severity;

constexpr std::string_view revive_gpu =
    "read 'sudo dmesg | grep NVRM', and power-cycle the machine; if it happens again, reseat the card and check its "
    "power and cooling";

// The kernel shows a job or a container every card of the host, and gives it the nodes of only its own.
bool is_withheld(const Card& card, const Installation& installation) {
  using enum DeviceNode::Access;
  const auto access = card.node.access;
  return access == blocked || access == absent || (access == unknown && installation.container);
}

const Card* card_of(const Gpu& gpu, const Machine& machine) {
  if (!machine.installation) return nullptr;
  const auto& cards = machine.installation->cards;
  const auto found = std::ranges::find(cards, gpu.get<"pci.bus_id">().value_or(""), &Card::bus_id);
  return found == cards.end() ? nullptr : &*found;
}

void add_withheld(Report& report, const std::string& which) {
  const auto earlier = std::ranges::find(report.findings, "gpus-withheld", &Finding::id);
  if (earlier != report.findings.end()) {
    earlier->message += ", " + which;
  } else {
    report.add("gpus-withheld", note,
               "a cgroup or container withholds some of the host's GPUs from this process: " + which,
               "nothing, if the job has all the GPUs that it asked for");
  }
}

void add_denied(Report& report, const Gpu& gpu) {
  const Card* card = card_of(gpu, report.machine);
  const DeviceNode node = card != nullptr ? card->node : DeviceNode();
  if (node.access == DeviceNode::Access::denied) {
    report.add(gpu, "no-permission", error,
               formatted("cannot be opened: {} belongs to the group {}", node.path, in_quotes(node.owner)),
               "join the group with 'sudo usermod -aG GROUP $USER', and log in again");
  } else if (std::ranges::any_of(report.machine.gpus, &Gpu::answers)) {
    add_withheld(report, gpu.get<"pci.bus_id">().value_or(gpu.label()));
  } else {
    report.add(gpu, "no-permission", error,
               formatted("cannot be opened: {} withholds {}",
                         node.owner.empty() ? "a cgroup or container" : "the cgroup " + in_quotes(node.owner),
                         node.path.empty() ? "it" : node.path),
               "ask the scheduler for a GPU, as in 'srun --gpus 1', or start the container with '--gpus all'");
  }
}

}  // namespace

void answers(Report& report) {
  for (const Gpu& gpu : report.machine.gpus) {
    if (gpu.answers()) continue;
    switch (*reason_for_state(gpu)) {
      case Reason::no_permission: add_denied(report, gpu); break;
      case Reason::timed_out:
        report.add(gpu, "driver-hung", error, "did not answer in time",
                   "read 'sudo dmesg | grep NVRM', and try 'sudo nvidia-smi --gpu-reset -i {gpu}' before a reboot");
        break;
      case Reason::asleep:
        report.add(gpu, "gpu-asleep", note, "is asleep, and was not checked", "leave out --no-wake");
        break;
      default:
        report.add(gpu, "gpu-lost", error, "is lost: it has fallen off the bus, or needs a reset",
                   formatted("try 'sudo nvidia-smi --gpu-reset -i {{gpu}}'. Otherwise {}", revive_gpu));
    }
  }
}

void cards(Report& report, const Installation& installation) {
  const Machine& machine = report.machine;
  // Without NVML's count, the check of the driver has given the cause.
  if (machine.gpus.empty() ? !report.findings.empty() : !installation.nvml.works()) return;
  const bool some_work = std::ranges::any_of(machine.gpus, &Gpu::answers);
  // A GPU that cannot say where it is accounts for one of the cards.
  auto unplaced = std::ranges::count_if(machine.gpus, [](const Gpu& gpu) { return !gpu.get<"pci.bus_id">(); });
  for (const Card& card : installation.cards) {
    if (gpu_at(machine, card.bus_id) != nullptr) continue;
    const bool withheld = is_withheld(card, installation);
    if (withheld && some_work) {
      add_withheld(report, card.bus_id);
    } else if (unplaced > 0) {
      --unplaced;
    } else if (card.excluded || card.driver == "vfio-pci") {
      report.add(
          "no-driver", some_work ? note : error,
          formatted("the card at {} is set aside by {}", card.bus_id,
                    card.excluded ? "NVreg_ExcludedGpus" : card.driver),
          "nothing, if that is meant; otherwise look for the setting with 'grep -r . /etc/modprobe.d /proc/cmdline'");
    } else if (withheld || card.node.refused()) {
      report.add("no-permission", error,
                 formatted("the card at {} cannot be opened: {}", card.bus_id,
                           card.node.owner.empty() ? "a cgroup or container withholds it"
                                                   : card.node.path + " is kept by " + in_quotes(card.node.owner)),
                 "see 'ls -l /dev/nvidia*' for a group to join, or ask the scheduler or container runtime for a GPU");
    } else {
      report.add("gpu-missing", error,
                 formatted("the card at {} is on the PCI bus with {} bound, and NVML does not count it", card.bus_id,
                           card.driver.empty() ? "no driver" : "the driver " + card.driver),
                 std::string(revive_gpu));
    }
  }
}

void numbering(Report& report) {
  const Machine& machine = report.machine;
  const auto environment = machine.installation ? machine.installation->environment : CudaEnvironment();
  std::vector<const Gpu*> shown;
  for (const Gpu& gpu : machine.gpus) {
    if (gpu.get<"cuda.ordinal">() && gpu.get<"name">()) shown.push_back(&gpu);
  }
  const auto unlike = [&](const Gpu& gpu) {
    return gpu.get<"name">() && gpu.get<"name">() != shown.front()->get<"name">();
  };
  const bool by_uuid = environment.visible_devices.value_or("").starts_with("GPU-");
  if (environment.device_order || by_uuid || shown.empty() || std::ranges::none_of(machine.gpus, unlike)) return;

  std::vector<std::string> numbers;
  bool differ = false;
  for (const Gpu* gpu : shown) {
    numbers.push_back(formatted("{} ({}) is cuda:{}", gpu->label(), *gpu->get<"name">(), *gpu->get<"cuda.ordinal">()));
    differ |= gpu->get<"index">() != gpu->get<"cuda.ordinal">();
  }
  // With no installation recorded, numbers that agree may be the variable's doing.
  if (!differ && !machine.installation) return;
  report.add(
      "device-order", differ ? warning : note,
      formatted("the cards are mixed and CUDA_DEVICE_ORDER is unset, so CUDA {} number them as nvidia-smi does: {}",
                differ ? "does not" : "need not", join(numbers, ", ")),
      "run 'export CUDA_DEVICE_ORDER=PCI_BUS_ID', or name GPUs by UUID");
}

}  // namespace gpuscope::checks
