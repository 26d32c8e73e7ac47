#include <filesystem>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/bus_id.hpp"
#include "model/installation.hpp"
#include "model/names.hpp"
#include "stage/posix/kernel_log_file.hpp"
#include "stage/posix/network_files.hpp"
#include "stage/posix/processes.hpp"
#include "stage/posix/put.hpp"
#include "stage/stage.hpp"

namespace gpuscope::stage {
namespace {

namespace fs = std::filesystem;

/// On one line, whatever the recording holds.
std::string text_of(const Gpu& gpu, FieldId id, std::string_view otherwise = "") {
  const auto reading = gpu.reading(id);
  return reading ? printable(to_string(*reading)) : std::string(otherwise);
}

/// Returns the folder, below /sys, that the GPU's port goes into.
fs::path write_pcie_switch(const fs::path& root, const Gpu& gpu) {
  const auto bus = BusId::parse(text_of(gpu, field("pcie.upstream.bus_id")));
  const auto generation = gpu.get<"pcie.upstream.gen">();
  const auto lanes = gpu.get<"pcie.upstream.width">();
  if (!bus || !generation || !lanes) return "devices";
  fs::path folder = fs::path("devices") / ("port-" + bus->kernel_text()) / bus->kernel_text();
  const std::string most_lanes = formatted("{}\n", gpu.get<"pcie.upstream.width.max">().value_or(*lanes));
  put(root / "sys" / folder / "current_link_speed", link_speed_text(*generation));
  put(root / "sys" / folder / "current_link_width", formatted("{}\n", *lanes));
  for (const fs::path& end : {folder, folder.parent_path()}) {
    put(root / "sys" / end / "max_link_speed", link_speed_text(*generation));
    put(root / "sys" / end / "max_link_width", most_lanes);
  }
  return folder;
}

void write_pci_device(const fs::path& root, const Gpu& gpu, const std::string& bus, bool asleep,
                      const std::string& driver, fs::path port = {}) {
  if (port.empty()) port = write_pcie_switch(root, gpu) / ("port-" + bus);
  const fs::path device = root / "sys" / port / bus;
  const std::string ids = lower(text_of(gpu, field("pci.device_id"), "0x000010DE"));
  put(device / "vendor", "0x10de\n");
  put(device / "device", ids.substr(0, 6) + '\n');
  put(device / "class", "0x030200\n");
  // A recorded PCIe tree has sysfs's own word, where the GPU's field may be NVML's.
  if (!fs::exists(device / "numa_node")) put(device / "numa_node", text_of(gpu, field("numa_node"), "-1") + '\n');
  put(device / "local_cpulist", text_of(gpu, field("cpu_affinity")) + '\n');
  put(device / "power/runtime_status", asleep ? "suspended\n" : "active\n");
  if (const auto generation = gpu.get<"pcie.link.gen.hostmax">())
    put(root / "sys" / port / "max_link_speed", link_speed_text(*generation));
  if (const auto lanes = gpu.get<"pcie.link.width.hostmax">())
    put(root / "sys" / port / "max_link_width", formatted("{}\n", *lanes));
  put_link(root / "sys/bus/pci/devices" / bus, "../../.." / port / bus);
  if (!driver.empty()) put_link(device / "driver", "../../../bus/pci/drivers/" + driver);
}

void write_driver_entry(const fs::path& root, const Gpu& gpu, const std::string& bus, std::int64_t minor, bool blank) {
  const fs::path driver = root / "proc/driver/nvidia";
  put(driver / "gpus" / bus / "information",
      formatted("Model: \t\t {}\nGPU UUID: \t {}\nVideo BIOS: \t {}\nBus Location: \t {}\nDevice Minor: \t {}\nGPU "
                "Excluded:\t No\n",
                blank ? "Unknown" : text_of(gpu, field("name")),
                blank ? "GPU-" + std::string(8, '?') : text_of(gpu, field("uuid")),
                blank ? "??.??" : lower(text_of(gpu, field("vbios_version"))), bus, minor));
  for (const Gpu& instance : gpu.instances) {
    fs::create_directories(
        driver / formatted("capabilities/gpu{}/mig/gi{}", minor, instance.get<"mig.gpu_instance">().value_or(0)));
  }
  if (gpu.state() != State::no_permission) put(root / formatted("dev/nvidia{}", minor), "");
}

// A snapshot does not hold the CPUs' layout, so each set of CPUs that is nearest to some GPU is simulated as a socket.
// One in two equal runs, as in 0-15,32-47, has two threads a core.
void write_cpus(const fs::path& root, const Machine& machine) {
  const fs::path folder = root / "sys/devices/system/cpu";
  std::set<int> online;
  for (const Gpu& gpu : machine.gpus) {
    const auto cpus = parse_range_list(text_of(gpu, field("cpu_affinity")));
    if (cpus.empty() || online.contains(cpus.front())) continue;
    online.insert(cpus.begin(), cpus.end());
    put(folder / formatted("cpu{}/topology/core_siblings_list", cpus.front()), to_range_list(cpus));
    const std::size_t half = cpus.size() / 2;
    const std::size_t cores = cpus.size() == 2 * half && cpus[half] > cpus[half - 1] + 1 ? half : cpus.size();
    for (std::size_t core = 0; core < cores; ++core) {
      put(folder / formatted("cpu{}/topology/thread_siblings_list", cpus[core]),
          to_range_list(cores == half ? std::vector{cpus[core], cpus[core + half]} : std::vector{cpus[core]}));
    }
  }
  put(folder / "online", to_range_list({online.begin(), online.end()}));
}

// Cards that a snapshot's driver did not count: those of other jobs, or all of a broken machine.
void write_other_cards(const fs::path& root, const Machine& machine, const Installation& recorded) {
  for (const Card& card : recorded.cards) {
    const auto is_it = [&](const Gpu& gpu) { return gpu.get<"pci.bus_id">() == card.bus_id; };
    const auto bus = BusId::parse(card.bus_id);
    if (!bus || std::ranges::any_of(machine.gpus, is_it)) continue;
    Gpu gpu;
    if (!card.device_id.empty()) gpu.set(field("pci.device_id"), card.device_id);
    write_pci_device(root, gpu, bus->kernel_text(), false, card.driver);
    if (card.node.access != DeviceNode::Access::usable) gpu.set_state(State::no_permission);
    const auto minor =
        card.node.path.starts_with("/dev/nvidia") ? parse_integer(card.node.path.substr(11)) : std::nullopt;
    if (minor) write_driver_entry(root, gpu, bus->kernel_text(), *minor, true);
  }
}

void write_uvm_and_imex(const fs::path& root, const Machine& machine, const Faults& faults,
                        const Installation& recorded) {
  const bool has_node = !faults.has("uvm-missing") && recorded.uvm.access != DeviceNode::Access::absent;
  const bool made_on_demand = !faults.has("uvm-missing") && recorded.uvm_made_on_demand;
  if (has_node) put(root / "dev/nvidia-uvm", "");
  if (made_on_demand) put(root / "usr/bin/nvidia-modprobe", "");
  std::string devices = has_node || made_on_demand ? "510 nvidia-uvm\n" : "";
  if (const auto channels =
          machine.gpus.empty() ? no_reading(Reason::not_recorded) : machine.gpus.front().get<"imex.channels">()) {
    constexpr std::int64_t most_channels = 2048;
    devices += "234 nvidia-caps-imex-channels\n";
    for (std::int64_t channel = 0; channel < std::min(*channels, most_channels); ++channel) {
      put(root / formatted("dev/nvidia-caps-imex-channels/channel{}", channel), "");
    }
  }
  put(root / "proc/devices", devices);
}

void write_module_builds(const fs::path& root, const Faults& faults, const Installation& recorded) {
  const ModuleBuilds builds =
      faults.has("new-kernel") ? ModuleBuilds{"6.8.0-51-generic", {"6.8.0-45-generic"}} : recorded.module_builds;
  if (builds.kernels.empty()) return;
  put(root / "proc/sys/kernel/osrelease", builds.running_kernel + '\n');
  for (const std::string& kernel : builds.kernels)
    put(root / "lib/modules" / fs::path("x/" + kernel).filename() / "modules.dep", "updates/dkms/nvidia.ko.zst:\n");
}

// Linux sees a GPU of Windows's driver model only under WSL2, which has /dev/dxg in place of the card and its module.
// A recording that tells of the slot needs sysfs to be simulated whole.
bool is_under_wsl(const Machine& machine) {
  return !machine.gpus.empty() && machine.gpus.front().get<"driver_model.current">() == "wddm" &&
         !machine.gpus.front().get<"pcie.link.gen.hostmax">();
}

}  // namespace

void write_sysroot(const std::string& root_name, const Machine& machine, const Faults& faults) {
  const fs::path root = root_name;
  const Installation recorded = machine.installation ? *machine.installation : Installation();
  const bool has_driver = !faults.leave_no_driver();
  const std::string driver = has_driver              ? "nvidia"
                             : faults.has("nouveau") ? "nouveau"
                             : faults.has("vfio")    ? "vfio-pci"
                                                     : "";
  put(root / "proc/sys/kernel/hostname", machine.host + '\n');
  put(root / "etc/machine-id", machine.gpus.empty() ? "" : text_of(machine.gpus.back(), field("uuid")));
  put(root / "proc/driver/nvidia/simulated", "");
  const bool lacks_video = recorded.lacks_video_libraries || faults.has("no-video-libraries");
  if (recorded.container || lacks_video) put(root / ".dockerenv", "");
  if (!lacks_video) put(root / "usr/lib/libnvcuvid.so.1", "");
  write_cpus(root, machine);
  write_processes(root, machine, faults);
  if (is_under_wsl(machine)) {
    put(root / "dev/dxg", "");
    return;
  }
  write_network(root, machine);
  write_other_cards(root, machine, recorded);
  write_module_builds(root, faults, recorded);
  write_kernel_log(root, machine, faults, recorded);

  for (std::size_t index = 0; index < machine.gpus.size() && !faults.has("no-gpu"); ++index) {
    const Gpu& gpu = machine.gpus[index];
    const auto bus = BusId::parse(text_of(gpu, field("pci.bus_id")));
    if (!bus) continue;
    write_pci_device(root, gpu, bus->kernel_text(), faults.has("asleep", index), driver,
                     recorded_port_of(machine, bus->text()));
    const bool blank =
        faults.has("unopened", index) || faults.has("gpu-unknown-error", index) || gpu.state() == State::lost;
    if (has_driver) write_driver_entry(root, gpu, bus->kernel_text(), gpu.get<"minor_number">().value_or(index), blank);
    if (gpu.get<"memory.shared_with_host">() == true) {
      put(root / "proc/meminfo",
          formatted("MemTotal: {} kB\nMemAvailable: {} kB\n", gpu.get<"memory.total">().value_or(0) / 1024,
                    gpu.get<"memory.free">().value_or(0) / 1024));
    }
  }
  if (!has_driver || (machine.gpus.empty() && !recorded.module)) return;

  const auto version =
      machine.gpus.empty() ? recorded.module->text() : text_of(machine.gpus.front(), field("driver_version"));
  const auto loaded = faults.has("version-mismatch") ? "535.104.05" : version;
  put(root / "proc/driver/nvidia/version",
      formatted("NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {}  Release Build\n", loaded));
  put(root / "dev/nvidiactl", "");
  write_uvm_and_imex(root, machine, faults, recorded);
}

}  // namespace gpuscope::stage
