// Why NVML or CUDA does not start.
#include "base/text.hpp"
#include "health/checks.hpp"
#include "model/driver_statuses.hpp"

namespace gpuscope::checks {
namespace {

using enum Severity;
using Outcome = Startup::Outcome;

constexpr std::string_view reload_modules =
    "stop all that uses the GPUs and run 'sudo modprobe -r nvidia_drm nvidia_modeset nvidia_uvm nvidia && sudo "
    "modprobe "
    "nvidia'";
constexpr std::string_view pass_gpus_in =
    "start the container with 'docker run --gpus all' (it needs the NVIDIA Container Toolkit), 'apptainer exec --nv', "
    "or "
    "in Kubernetes a limit of 'nvidia.com/gpu: 1'";

std::string module_text(const Installation& installation) {
  return installation.module ? installation.module->text() : "of an unknown version";
}

// The driver's libraries are files such as libcuda.so.580.95.05.
std::string library_text(const Startup& startup) {
  const auto suffix = startup.library.rfind(".so.");
  const std::string version = suffix == std::string::npos ? "" : startup.library.substr(suffix + 4);
  const bool named = Version::parse(version) && version.find('.') != std::string::npos;
  return named ? formatted("{} (version {})", startup.library, version) : startup.library;
}

bool is_stub(const Startup& startup) { return startup.library.find("/stubs/") != std::string::npos; }

void add_stub(Report& report, const Startup& startup) {
  if (report.has("stub-library")) return;
  report.add("stub-library", error,
             formatted("the file loaded, {}, is the CUDA toolkit's stub, which is only for linking", startup.library),
             "take its folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, then run 'sudo ldconfig'");
}

/// What can be said of any library that failed in no known way.
void add_failure(Report& report, std::string_view name, const Startup& startup) {
  const std::string loaded = startup.library.empty() ? "" : "; the library is " + library_text(startup);
  if (startup.outcome == Outcome::hung) {
    report.add("driver-hung", error, formatted("{} did not answer in time{}", name, loaded),
               "on a busy machine try a longer --timeout; otherwise read 'sudo dmesg | grep NVRM', and 'sudo reboot'");
  } else if (startup.outcome == Outcome::crashed) {
    report.add("driver-crashed", error, formatted("{} was started, and {}{}", name, startup.message, loaded),
               "reinstall the driver's packages, since a damaged or mismatched library is the usual cause");
  } else {
    report.add("driver-failed", error, startup.message + loaded,
               formatted("read 'sudo dmesg | grep NVRM'; then reboot, or {}", reload_modules));
  }
}

void add_refusal(Report& report, const DeviceNode& node) {
  const bool by_mode = node.access == DeviceNode::Access::denied;
  report.add("no-permission", error,
             formatted("{} cannot be opened: {} {}", node.path,
                       by_mode ? "it belongs to the group" : "it is denied by the cgroup", in_quotes(node.owner)),
             by_mode ? formatted("join the group with 'sudo usermod -aG GROUP $USER' and log in again; if that is "
                                 "root, run 'sudo chmod 666 {}'",
                                 node.path)
                     : "ask the scheduler for a GPU, as in 'srun --gpus 1'; a container that has lost its GPUs must be "
                       "started again");
}

void add_unbound_cards(Report& report, const Installation& installation) {
  std::vector<std::string> buses;
  const std::string& holder = std::ranges::max_element(installation.cards, {}, &Card::driver)->driver;
  for (const Card& card : installation.cards) {
    if (card.driver == holder) buses.push_back(card.bus_id);
  }
  const std::string cards =
      formatted("{} on the PCI bus ({})", counted(buses.size(), "NVIDIA card"), join(buses, ", "));
  if (holder.empty()) {
    report.add(
        "no-driver", error, formatted("no driver is bound to the {}", cards),
        "run 'sudo modprobe nvidia'. If there is no such module, install the driver, as with 'sudo ubuntu-drivers "
        "install'; if it is rejected, check Secure Boot with 'mokutil --sb-state'");
  } else if (holder == "vfio-pci") {
    report.add("no-driver", error, formatted("vfio-pci holds the {}, for a virtual machine", cards),
               "to use a card here, unbind it with 'sudo driverctl unset-override BUS_ID', or remove vfio-pci.ids from "
               "the kernel's command line");
  } else {
    report.add("no-driver", error, formatted("{} is bound to the {}, in place of NVIDIA's driver", holder, cards),
               "install NVIDIA's driver, put 'blacklist nouveau' (or that module's name) in /etc/modprobe.d, run 'sudo "
               "update-initramfs -u' or 'sudo dracut -f', and reboot");
  }
}

/// NVML shows no GPU, and has given no better cause.
void explain_absence(Report& report, const Installation& installation) {
  const Startup& nvml = installation.nvml;
  const auto& cards = installation.cards;
  const bool bound = std::ranges::count(cards, "nvidia", &Card::driver) != 0;
  const auto refused = std::ranges::find_if(cards, &DeviceNode::refused, &Card::node);
  const bool no_library = nvml.outcome == Outcome::absent;
  if (installation.control.refused() || refused != cards.end()) {
    add_refusal(report, installation.control.refused() ? installation.control : refused->node);
  } else if (!cards.empty() && !bound) {
    add_unbound_cards(report, installation);
  } else if (cards.empty() && (!installation.module || nvml.status == 0)) {
    report.add(
        "no-gpu", error,
        formatted("there is no NVIDIA GPU on the PCI bus, and {}",
                  installation.module ? "the driver shows none" : "no NVIDIA driver is loaded"),
        installation.container
            ? formatted("this is a container: on a host that has a GPU, {}", pass_gpus_in)
            : "if there should be one, look for it with 'lspci -d 10de:', and check its seat and power cables; a "
              "virtual machine needs a GPU passed through");
  } else if (installation.container && (no_library || installation.control.access == DeviceNode::Access::absent)) {
    report.add("no-gpu", error,
               formatted("the host has the driver {}, but this container was given no GPU", module_text(installation)),
               std::string(pass_gpus_in));
  } else if (no_library) {
    report.add(
        "no-driver", error,
        formatted("the kernel module {} is loaded, but its libraries are missing ({})", module_text(installation),
                  nvml.message),
        "install them at that version, as in 'sudo apt install libnvidia-compute-SERIES', and run 'sudo ldconfig'");
  } else if (nvml.status != 0) {
    add_failure(report, "NVML", nvml);
  }  // Otherwise the driver runs and counts none, and the check of the cards names each.
}

void check_visibility(Report& report, const Installation& installation) {
  std::vector<std::string> uuids;
  std::vector<std::string> instances;
  for (const Gpu& gpu : report.machine.gpus) {
    if (gpu.state() != State::no_permission) uuids.push_back(gpu.get<"uuid">().value_or(""));
    for (const Gpu& instance : gpu.instances) instances.push_back(instance.get<"uuid">().value_or("MIG-"));
  }
  uuids.insert(uuids.end(), instances.begin(), instances.end());
  const auto visible = visible_devices(installation.environment, uuids);
  if (visible.fault.empty() || uuids.empty()) return;
  const bool none = visible.positions.empty();
  report.add("visible-devices", none ? error : warning,
             formatted("{}; CUDA {}", visible.fault,
                       visible.rejected ? "refuses to start"
                       : none           ? "sees no GPU"
                                        : "sees only " + counted(visible.positions.size(), "GPU")),
             visible.fault.starts_with("CUDA_DEVICE_ORDER")
                 ? "run 'export CUDA_DEVICE_ORDER=PCI_BUS_ID'"
                 : "run 'unset CUDA_VISIBLE_DEVICES', or list in it once each the indices or UUIDs of 'gpuscope query "
                   "index,uuid'");
}

bool all_unsplit(const Machine& machine) {
  return std::ranges::all_of(
      machine.gpus, [](const Gpu& gpu) { return gpu.get<"mig.mode.current">() == true && gpu.instances.empty(); });
}

void explain_unknown_error(Report& report, const Installation& installation) {
  if (installation.uvm.refused()) {
    add_refusal(report, installation.uvm);
  } else if (installation.uvm.access == DeviceNode::Access::absent) {
    report.add("uvm-missing", error, "NVML works, but cuInit gives error 999 and /dev/nvidia-uvm is absent",
               formatted("run 'sudo modprobe nvidia_uvm && sudo nvidia-modprobe -u -c 0'{}",
                         installation.container ? " on the host, and start the container again" : ""));
  } else if (installation.uvm.access == DeviceNode::Access::unknown || report.has("gpu-lost")) {
    add_failure(report, "CUDA", installation.cuda);
  } else {
    report.add(
        "uvm-missing", error,
        "NVML works, but cuInit gives error 999; /dev/nvidia-uvm is there, and is likely stale, as after a suspend",
        "stop all CUDA programs, and run 'sudo modprobe -r nvidia_uvm && sudo modprobe nvidia_uvm'");
  }
}

}  // namespace

void driver(Report& report, const Installation& installation) {
  const Startup& nvml = installation.nvml;
  if (nvml.works() || nvml.outcome == Outcome::untried) return;
  if (nvml.outcome == Outcome::absent && !report.machine.gpus.empty()) {
    report.add("no-nvml", note, "CUDA works but NVML is not installed, so there are no sensors or health counters",
               "in a container, add 'utility' to NVIDIA_DRIVER_CAPABILITIES");
  } else if (nvml.outcome == Outcome::hung || nvml.outcome == Outcome::crashed) {
    add_failure(report, "NVML", nvml);
  } else if (is_stub(nvml)) {
    add_stub(report, nvml);
  } else if (nvml.status == nvml::ERROR_LIB_RM_VERSION_MISMATCH) {
    report.add("version-mismatch", error,
               formatted("the loaded kernel module is {}, but the library is {}: the packages were upgraded under it",
                         module_text(installation), library_text(nvml)),
               formatted("run 'sudo reboot', or {}", reload_modules));
  } else {
    explain_absence(report, installation);
  }
}

void cuda(Report& report, const Installation& installation) {
  const Startup& cuda = installation.cuda;
  const int status = cuda.status;
  if (status == cuda::ERROR_STUB_LIBRARY || is_stub(cuda)) return add_stub(report, cuda);
  // Whatever keeps NVML from every GPU keeps CUDA from them too.
  if (std::ranges::none_of(report.machine.gpus, &Gpu::answers)) return;
  check_visibility(report, installation);
  const bool sees_none = status == cuda::ERROR_NO_DEVICE || status == cuda::ERROR_INVALID_DEVICE;
  if (cuda.works() || cuda.outcome == Outcome::untried || (sees_none && report.has("visible-devices"))) return;

  if (cuda.outcome == Outcome::absent) {
    report.add("no-cuda", error, "NVML works, but " + cuda.message,
               installation.container
                   ? "start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility"
                   : "install the driver's libcuda, as in 'sudo apt install libcuda1', and run 'sudo ldconfig'");
  } else if (status == cuda::ERROR_SYSTEM_DRIVER_MISMATCH || status == cuda::ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE) {
    report.add("compat-library", error,
               formatted("cuInit gives error {}: {} hides the libcuda of the host's driver {}", status,
                         library_text(cuda), module_text(installation)),
               "remove that forward-compatibility library, or take its folder out of LD_LIBRARY_PATH and "
               "/etc/ld.so.conf.d and run 'ldconfig'; or upgrade the host's driver");
  } else if (status == cuda::ERROR_SYSTEM_NOT_READY) {
    report.add(
        "fabric-manager", error, "cuInit gives error 802: the fabric manager has not set up the NVSwitches",
        formatted("install nvidia-fabricmanager at the driver's version ({}), and run 'sudo systemctl enable --now "
                  "nvidia-fabricmanager'",
                  module_text(installation)));
  } else if (status == cuda::ERROR_UNKNOWN) {
    explain_unknown_error(report, installation);
  } else if (sees_none && all_unsplit(report.machine)) {
    report.add("no-instances", error, "MIG is on and there is no instance, so CUDA sees no GPU",
               "make one with 'sudo nvidia-smi mig -cgi 0 -C', or turn MIG off with 'sudo nvidia-smi -mig 0'");
  } else {
    add_failure(report, "CUDA", cuda);
  }
}

}  // namespace gpuscope::checks
