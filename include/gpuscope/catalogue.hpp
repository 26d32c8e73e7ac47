#pragma once

#include <gpuscope/export.h>

#include <gpuscope/field.hpp>
#include <gpuscope/result.hpp>
#include <optional>
#include <span>
#include <vector>

namespace gpuscope {
namespace rows {

using enum Changes;
using enum Section;

inline constexpr Kind flag{Type::boolean};
inline constexpr Kind text{Type::text};
inline constexpr Kind version{Type::version};
inline constexpr Kind number{Type::integer};
inline constexpr Kind attribute{Type::integer, Unit::none, -2147483648.0, 2147483647.0};
inline constexpr Kind amount{Type::integer, Unit::none, 1, 1e8};
inline constexpr Kind link{Type::integer, Unit::none, 1, 64};
inline constexpr Kind bits{Type::integer, Unit::bits, 1, 1e6};
inline constexpr Kind bytes{Type::integer, Unit::bytes, 0, 1e15};
inline constexpr Kind traffic{Type::integer, Unit::bytes};
inline constexpr Kind rate{Type::integer, Unit::bytes_per_second, 0, 1e15};
inline constexpr Kind watts{Type::real, Unit::watts, 0, 2e4};
inline constexpr Kind joules{Type::real, Unit::joules, 0, 1e14};
inline constexpr Kind megahertz{Type::integer, Unit::megahertz, 0, 1e5};
inline constexpr Kind celsius{Type::integer, Unit::celsius, -200, 200};
inline constexpr Kind percent{Type::integer, Unit::percent, 0, 100};
inline constexpr Kind fine_percent{Type::real, Unit::percent, 0, 101};    // Two samples' clocks differ a little.
inline constexpr Kind fan_percent{Type::integer, Unit::percent, 0, 200};  // Of a noise limit, which a fan may pass.
inline constexpr Kind error_rate{Type::real, Unit::none, 0, 1};
inline constexpr Kind seconds{Type::real, Unit::seconds, 0, 1e10};

// clang-format off
#define GPUSCOPE_ECC(outcome, period, place, help) \
  {"ecc.errors." #outcome "." #period "." place, number, errors, health, help}
#define GPUSCOPE_ECC_PLACES(outcome, period, what, when) \
  GPUSCOPE_ECC(outcome, period, "total", what " ECC errors " when), \
  GPUSCOPE_ECC(outcome, period, "device_memory", what " ECC errors in device memory " when), \
  GPUSCOPE_ECC(outcome, period, "dram", what " ECC errors in DRAM " when), \
  GPUSCOPE_ECC(outcome, period, "sram", what " ECC errors in SRAM " when), \
  GPUSCOPE_ECC(outcome, period, "register_file", what " ECC errors in registers " when), \
  GPUSCOPE_ECC(outcome, period, "l1_cache", what " ECC errors in L1 " when), \
  GPUSCOPE_ECC(outcome, period, "l2_cache", what " ECC errors in L2 " when), \
  GPUSCOPE_ECC(outcome, period, "texture_memory", what " ECC errors in texture memory " when), \
  GPUSCOPE_ECC(outcome, period, "cbu", what " ECC errors in the CBU " when)
#define GPUSCOPE_CLOCK_EVENT(name, kind, changes, help) \
  {"clocks_event_reasons." name, kind, changes, clocks, help, "clocks_throttle_reasons." name}

inline constexpr Field all[] = {
  {"host", text, fixed, identity, "The machine's name"},
  {"index", number, fixed, identity, "Number in nvidia-smi's order, which follows the PCI bus"},
  {"cuda.ordinal", number, setting, identity, "Number inside CUDA, after CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER"},
  {"state", text, live, identity, "ok, lost, no-permission, timeout or asleep"},
  {"name", text, fixed, identity, "Product name", "gpu_name"},
  {"uuid", text, fixed, identity, "Identifier that never changes", "gpu_uuid"},
  {"serial", text, fixed, identity, "Serial number printed on the board", "gpu_serial"},
  {"board_part_number", text, fixed, identity, "Part number of the board"},
  {"minor_number", number, fixed, identity, "The N of /dev/nvidiaN, which need not be the index"},
  {"vbios_version", text, fixed, identity, "Version of the board's firmware"},
  {"driver_version", version, fixed, identity, "Version of the NVIDIA driver"},
  {"cuda_version", version, fixed, identity, "Newest CUDA that the driver runs"},
  {"gsp.version", text, fixed, identity, "Version of the GPU System Processor's firmware"},
  {"inforom.img", text, fixed, identity, "Version of the InfoROM image", "inforom.image"},
  {"inforom.oem", text, fixed, identity, "Version of the InfoROM's OEM data"},
  {"inforom.ecc", text, fixed, identity, "Version of the InfoROM's ECC records"},
  {"inforom.pwr", text, fixed, identity, "Version of the InfoROM's power data", "inforom.power"},
  {"count", number, fixed, identity, "GPUs in the machine"},
  {"unit_count", number, fixed, identity, "S-class units attached to the machine"},
  {"hostname", text, setting, identity, "Host name stored on the GPU itself; see host for the machine's"},
  {"timestamp", text, live, identity, "When the reading was taken, in UTC"},

  {"compute_cap", version, fixed, compute, "Compute capability", "cc"},
  {"architecture", text, fixed, compute, "Name of the generation"},
  {"sm.count", amount, fixed, compute, "Streaming multiprocessors (SMs)"},
  {"cores", amount, fixed, compute, "FP32 CUDA cores"},
  {"max_resident_threads", amount, fixed, compute, "Threads that the GPU can hold at once"},
  {"shared_memory.per_sm", bytes, fixed, compute, "Shared memory in each SM"},
  {"shared_memory.per_block", bytes, fixed, compute, "Most shared memory that a block can opt in to"},
  {"constant_memory", bytes, fixed, compute, "Constant memory"},
  {"cache.l2", bytes, fixed, compute, "L2 cache"},
  {"mig.index", number, setting, compute, "A MIG instance's number within its GPU"},
  {"mig.profile", text, setting, compute, "A MIG instance's shape, such as 3g.40gb"},
  {"mig.gpu_instance", number, setting, compute, "A MIG instance's GPU instance id"},
  {"mig.compute_instance", number, setting, compute, "A MIG instance's compute instance id"},
  {"supports.bf16", flag, fixed, compute, "The tensor cores take BF16"},
  {"supports.tf32", flag, fixed, compute, "The tensor cores take TF32"},
  {"supports.fp8", flag, fixed, compute, "The tensor cores take FP8"},
  {"supports.fp4", flag, fixed, compute, "The tensor cores take FP4"},

  {"memory.total", bytes, fixed, memory, "Memory installed"},
  {"memory.reserved", bytes, live, memory, "Memory that the driver keeps for itself"},
  {"memory.used", bytes, live, memory, "Memory that programs hold"},
  {"memory.free", bytes, live, memory, "Memory still to be had"},
  {"memory.shared_with_host", flag, fixed, memory, "The GPU has no memory of its own, so the figures are the host's"},
  {"memory.bus_width", bits, fixed, memory, "Width of the memory bus"},
  {"memory.bandwidth", rate, fixed, memory, "Peak bandwidth: 2 x peak memory clock x bus width / 8"},
  {"cuda.total_memory", bytes, fixed, memory, "Memory that CUDA sees"},
  {"bar1.total", bytes, fixed, memory, "Window through which the host maps GPU memory"},
  {"bar1.used", bytes, live, memory, "Part of that window in use"},
  {"protected_memory.total", bytes, setting, memory, "Confidential-computing memory"},
  {"protected_memory.used", bytes, live, memory, "Confidential-computing memory in use"},
  {"protected_memory.free", bytes, live, memory, "Confidential-computing memory free"},

  {"utilization.gpu", percent, live, load, "Share of time in which any kernel ran"},
  {"utilization.memory", percent, live, load, "Share of time in which memory was read or written"},
  {"utilization.encoder", percent, live, load, "Utilization of the video encoders"},
  {"utilization.decoder", percent, live, load, "Utilization of the video decoders"},
  {"utilization.jpeg", percent, live, load, "Utilization of the JPEG decoders"},
  {"utilization.ofa", percent, live, load, "Utilization of the optical-flow accelerator"},
  {"idle_time", seconds, live, load, "How long it has been held with no work. Only a 'gpuscope serve' knows"},
  {"activity.graphics", fine_percent, live, load, "Share of time in which the compute engine was busy (Hopper on)"},
  {"activity.sm", fine_percent, live, load, "Share of the SMs that were busy (Hopper on)"},
  {"activity.occupancy", fine_percent, live, load, "Resident warps as a share of the most possible (Hopper on)"},
  {"activity.tensor", fine_percent, live, load, "Share of time in which the tensor cores worked (Hopper on)"},
  {"activity.dram", fine_percent, live, load, "Share of the memory bandwidth in use (Hopper on)"},
  {"activity.fp64", fine_percent, live, load, "Utilization of the FP64 pipe, without tensor cores (Hopper on)"},
  {"activity.fp32", fine_percent, live, load, "Utilization of the FP32 pipe, without tensor cores (Hopper on)"},
  {"activity.fp16", fine_percent, live, load, "Utilization of the FP16 pipe, without tensor cores (Hopper on)"},
  {"activity.integer", fine_percent, live, load, "Utilization of the integer pipe (Hopper on)"},
  {"activity.hmma", fine_percent, live, load, "Tensor core utilization in TF32, BF16, FP16 or FP8 (Hopper on)"},
  {"activity.imma", fine_percent, live, load, "Tensor core utilization in integers (Hopper on)"},
  {"activity.dfma", fine_percent, live, load, "Tensor core utilization in FP64 (Hopper on)"},
  {"encoder.stats.sessionCount", number, live, load, "Video streams being encoded"},
  {"encoder.stats.averageFps", number, live, load, "Mean frames a second over those streams"},
  {"encoder.stats.averageLatency", seconds, live, load, "Mean time to encode a frame"},

  {"temperature.gpu", celsius, live, thermal, "Temperature of the chip"},
  {"temperature.memory", celsius, live, thermal, "Temperature of the memory"},
  {"temperature.gpu.tlimit", celsius, live, thermal, "Degrees left before the GPU slows itself"},
  {"temperature.threshold.max_operating", celsius, fixed, thermal, "Temperature at which the driver lowers clocks"},
  {"temperature.threshold.slowdown", celsius, fixed, thermal, "Temperature at which the hardware lowers clocks"},
  {"temperature.threshold.shutdown", celsius, fixed, thermal, "Temperature at which the GPU switches off"},
  {"temperature.threshold.memory", celsius, fixed, thermal, "Memory temperature at which clocks are lowered"},
  {"fan.speed", fan_percent, live, thermal, "Speed that the first fan is asked to run at"},
  {"fan.count", number, fixed, thermal, "Fans on the board"},

  {"power.draw", watts, live, power, "Power that the whole board draws"},
  {"power.draw.average", watts, live, power, "Mean draw over the last second", "gpu.power.draw.average"},
  {"power.draw.instant", watts, live, power, "Draw at this instant", "gpu.power.draw.instant"},
  {"energy", joules, counter, power, "Energy used since the driver loaded"},
  {"power.management", flag, setting, power, "The driver manages power"},
  {"power.limit", watts, setting, power, "Power limit that software asked for", "gpu.power.requested_limit"},
  {"enforced.power.limit", watts, setting, power, "Power limit in force", "gpu.power.current_limit"},
  {"power.default_limit", watts, fixed, power, "Power limit after the driver loads", "gpu.power.default_limit"},
  {"power.min_limit", watts, fixed, power, "Lowest limit that can be set", "gpu.power.min_limit"},
  {"power.max_limit", watts, fixed, power, "Highest limit that can be set", "gpu.power.max_limit"},
  {"module.power.draw.average", watts, live, power, "Mean draw of the whole module, its CPU included"},
  {"module.power.draw.instant", watts, live, power, "The module's draw at this instant"},
  {"module.power.limit", watts, setting, power, "Module limit that software asked for", "module.power.requested_limit"},
  {"module.enforced.power.limit", watts, setting, power, "Module limit in force", "module.power.current_limit"},
  {"module.power.default_limit", watts, fixed, power, "Module limit after the driver loads"},
  {"module.power.min_limit", watts, fixed, power, "Lowest module limit that can be set"},
  {"module.power.max_limit", watts, fixed, power, "Highest module limit that can be set"},
  {"power_smoothing.delayed_power_smoothing_supported", flag, fixed, power, "Power smoothing can be delayed"},
  {"power_smoothing.primary_power_floor", watts, setting, power, "Primary floor of power smoothing"},
  {"power_smoothing.secondary_power_floor", watts, setting, power, "Secondary floor of power smoothing"},
  {"power_smoothing.min_primary_floor_activation_offset", watts, fixed, power, "Least offset for the primary floor"},
  {"power_smoothing.min_primary_floor_activation_point", watts, fixed, power, "Least draw that starts the primary floor"},
  {"power_smoothing.window_multiplier", seconds, fixed, power, "Step in which smoothing windows are counted"},
  {"power_smoothing.curr_profile.secondary_power_floor", watts, setting, power, "The profile's secondary floor"},
  {"power_smoothing.curr_profile.primary_floor_act_window_multiplier", number, setting, power, "The profile's activation window, in steps"},
  {"power_smoothing.curr_profile.primary_floor_tar_window_multiplier", number, setting, power, "The profile's target window, in steps"},
  {"power_smoothing.curr_profile.primary_floor_act_offset", watts, setting, power, "The profile's activation offset"},
  {"power_smoothing.admin_override.secondary_power_floor", watts, setting, power, "Overriding secondary floor"},
  {"power_smoothing.admin_override.primary_floor_act_window_multiplier", number, setting, power, "Overriding activation window, in steps"},
  {"power_smoothing.admin_override.primary_floor_tar_window_multiplier", number, setting, power, "Overriding target window, in steps"},
  {"power_smoothing.admin_override.primary_floor_act_offset", watts, setting, power, "Overriding activation offset"},

  {"pstate", text, live, clocks, "Performance state, from p0 (fastest) to p15"},
  {"clocks.current.graphics", megahertz, live, clocks, "Graphics clock", "clocks.gr"},
  {"clocks.current.sm", megahertz, live, clocks, "SM clock", "clocks.sm"},
  {"clocks.current.memory", megahertz, live, clocks, "Memory clock", "clocks.mem"},
  {"clocks.current.video", megahertz, live, clocks, "Video clock", "clocks.video"},
  {"clocks.max.graphics", megahertz, fixed, clocks, "Peak graphics clock", "clocks.max.gr"},
  {"clocks.max.sm", megahertz, fixed, clocks, "Peak SM clock"},
  {"clocks.max.memory", megahertz, fixed, clocks, "Peak memory clock", "clocks.max.mem"},
  {"clocks.max.video", megahertz, fixed, clocks, "Peak video clock"},
  {"clocks.applications.graphics", megahertz, setting, clocks, "Graphics clock set for applications", "clocks.applications.gr"},
  {"clocks.applications.memory", megahertz, setting, clocks, "Memory clock set for applications", "clocks.applications.mem"},
  {"clocks.default_applications.graphics", megahertz, fixed, clocks, "Default graphics clock for applications", "clocks.default_applications.gr"},
  {"clocks.default_applications.memory", megahertz, fixed, clocks, "Default memory clock for applications", "clocks.default_applications.mem"},
  {"throttle_reasons", text, live, clocks, "What holds the clocks down, in words joined by commas, or none"},
  GPUSCOPE_CLOCK_EVENT("supported", text, fixed, "Bit mask of the reasons that this GPU can report"),
  GPUSCOPE_CLOCK_EVENT("active", text, live, "Bit mask of the reasons that hold the clocks down"),
  GPUSCOPE_CLOCK_EVENT("gpu_idle", flag, live, "Clocks are low because nothing runs"),
  GPUSCOPE_CLOCK_EVENT("applications_clocks_setting", flag, live, "Clocks are held by the applications setting"),
  GPUSCOPE_CLOCK_EVENT("sw_power_cap", flag, live, "Clocks are held by the power limit"),
  GPUSCOPE_CLOCK_EVENT("hw_slowdown", flag, live, "The hardware has cut clocks by half or more"),
  GPUSCOPE_CLOCK_EVENT("hw_thermal_slowdown", flag, live, "The hardware has cut clocks for heat"),
  GPUSCOPE_CLOCK_EVENT("hw_power_brake_slowdown", flag, live, "The hardware has cut clocks at the power supply's request"),
  GPUSCOPE_CLOCK_EVENT("sw_thermal_slowdown", flag, live, "The driver has lowered clocks for heat"),
  GPUSCOPE_CLOCK_EVENT("sync_boost", flag, live, "Clocks follow a slower GPU of the same group"),
  {"clocks_event_reasons_counters.sw_power_cap", seconds, counter, clocks, "Time held by the power limit"},
  {"clocks_event_reasons_counters.sync_boost", seconds, counter, clocks, "Time held by a slower GPU of the group"},
  {"clocks_event_reasons_counters.sw_thermal_slowdown", seconds, counter, clocks, "Time slowed by the driver for heat"},
  {"clocks_event_reasons_counters.hw_thermal_slowdown", seconds, counter, clocks, "Time slowed by the hardware for heat"},
  {"clocks_event_reasons_counters.hw_power_brake_slowdown", seconds, counter, clocks, "Time slowed by the power brake"},

  {"pci.bus_id", text, fixed, pci, "PCI address, as domain:bus:device.function", "gpu_bus_id"},
  {"pci.domain", text, fixed, pci, "PCI domain"},
  {"pci.bus", text, fixed, pci, "PCI bus"},
  {"pci.device", text, fixed, pci, "PCI device"},
  {"pci.device_id", text, fixed, pci, "PCI device and vendor ids"},
  {"pci.sub_device_id", text, fixed, pci, "PCI subsystem and subsystem vendor ids"},
  {"pci.baseClass", text, fixed, pci, "PCI class"},
  {"pci.subClass", text, fixed, pci, "PCI subclass"},
  {"pcie.link.gen.current", link, live, pci, "PCIe generation now, which drops when idle"},
  {"pcie.link.gen.gpucurrent", link, live, pci, "PCIe generation now, at the GPU's end"},
  {"pcie.link.gen.max", link, fixed, pci, "Highest PCIe generation that GPU and slot share"},
  {"pcie.link.gen.gpumax", link, fixed, pci, "Highest PCIe generation of the GPU"},
  {"pcie.link.gen.hostmax", link, fixed, pci, "Highest PCIe generation of the slot"},
  {"pcie.link.width.current", link, live, pci, "PCIe lanes now"},
  {"pcie.link.width.max", link, fixed, pci, "Most PCIe lanes that the GPU can use here"},
  {"pcie.link.width.hostmax", link, fixed, pci, "Most PCIe lanes of the slot"},
  {"pcie.tx", rate, live, pci, "PCIe traffic from the GPU"},
  {"pcie.rx", rate, live, pci, "PCIe traffic to the GPU"},
  {"pcie.replays", number, errors, pci, "PCIe packets that had to be sent again"},
  {"numa_node", number, fixed, pci, "NUMA node that the GPU hangs from"},
  {"cpu_affinity", text, fixed, pci, "CPUs nearest to the GPU, as in 0-15,32-47"},
  {"pcie.upstream.bus_id", text, fixed, pci, "The PCIe switch or USB4 bridge above the GPU that has the slowest uplink"},
  {"pcie.upstream.gen", link, fixed, pci, "PCIe generation of that uplink"},
  {"pcie.upstream.width", link, fixed, pci, "PCIe lanes of that uplink"},
  {"pcie.upstream.width.max", link, fixed, pci, "Most PCIe lanes that both ends of that uplink have"},

  {"nvlink.tx", rate, live, fabric, "NVLink traffic from the GPU, over all links (Hopper on)"},
  {"nvlink.rx", rate, live, fabric, "NVLink traffic to the GPU, over all links (Hopper on)"},
  {"nvlink.tx_total", traffic, counter, fabric, "Data sent over all NVLinks"},
  {"nvlink.rx_total", traffic, counter, fabric, "Data received over all NVLinks"},
  {"c2c.mode", flag, setting, fabric, "The chip-to-chip link to a Grace CPU is on"},
  {"fabric.state", text, live, fabric, "Registration with the fabric manager: not_started, in_progress or completed"},
  {"fabric.status", text, live, fabric, "How that registration ended"},
  {"fabric.cliqueId", number, setting, fabric, "Group of GPUs that reach each other over the fabric"},
  {"fabric.clusterUuid", text, setting, fabric, "The NVLink cluster"},
  {"fabric.health.summary", text, live, fabric, "healthy, unhealthy or limited_capacity"},
  {"fabric.health.bandwidth", text, live, fabric, "full or degraded"},
  {"fabric.health.route_recovery_in_progress", flag, live, fabric, "A route is being recovered"},
  {"fabric.health.route_unhealthy", flag, live, fabric, "A route has failed"},
  {"fabric.health.access_timeout_recovery", flag, live, fabric, "The fabric is recovering from a timeout"},
  {"fabric.health.incorrect_configuration", text, live, fabric, "What is misconfigured, or none"},
  {"fabric.health.partition_assigned", flag, live, fabric, "The GPU belongs to a partition"},
  {"platform.chassis_serial_number", text, fixed, fabric, "Serial number of the rack's chassis"},
  {"platform.slot_number", number, fixed, fabric, "Slot in the chassis, counting switches"},
  {"platform.tray_index", number, fixed, fabric, "Compute tray in the chassis"},
  {"platform.host_id", number, fixed, fabric, "Node within the tray"},
  {"platform.peer_type", text, fixed, fabric, "direct_connected or switch_connected"},
  {"platform.module_id", number, fixed, fabric, "The GPU's position within the node"},
  {"platform.gpu_fabric_guid", text, fixed, fabric, "The GPU's address on the fabric"},
  {"nvlink.errors.crc", number, errors, fabric, "Damaged packets received over all NVLinks"},
  {"nvlink.errors.replay", number, errors, fabric, "Packets that had to be sent again over all NVLinks"},
  {"nvlink.errors.recovery", number, errors, fabric, "Times that an NVLink had to be trained again"},
  {"imex.channels", number, setting, fabric, "IMEX channels that this process may open, to share memory between nodes"},
  {"nvlink.errors.ecc", number, errors, fabric, "ECC errors in the data of all NVLinks"},
  {"nvlink.errors.malformed", number, errors, fabric, "Malformed packets received over all NVLinks (NVLink 5)"},
  {"nvlink.errors.buffer_overrun", number, errors, fabric, "Received packets dropped for a full buffer (NVLink 5)"},
  {"nvlink.errors.remote", number, errors, fabric, "Packets received that their sender had marked bad (NVLink 5)"},
  {"nvlink.errors.general", number, errors, fabric, "Packets received with a wrong header (NVLink 5)"},
  {"nvlink.errors.integrity", number, errors, fabric, "Times that a link's local errors passed their threshold (NVLink 5)"},
  {"nvlink.errors.effective", number, errors, fabric, "Errors left after forward error correction (NVLink 5)"},
  {"nvlink.errors.symbol", number, errors, fabric, "Symbol errors that nothing corrected (NVLink 5)"},
  {"nvlink.ber.effective", error_rate, live, fabric, "Bit error rate of the worst link after forward error correction (NVLink 5)"},
  {"nvlink.ber.symbol", error_rate, live, fabric, "Symbol bit error rate of the worst link (NVLink 5)"},

  {"gpu_recovery_action", text, live, health, "What the driver wants done to recover the GPU, or none"},
  {"inforom.checksum_validation", text, fixed, health, "valid or corrupted"},
  GPUSCOPE_ECC_PLACES(corrected, volatile, "Corrected", "since the driver loaded"),
  GPUSCOPE_ECC_PLACES(corrected, aggregate, "Corrected", "ever"),
  GPUSCOPE_ECC_PLACES(uncorrected, volatile, "Uncorrected", "since the driver loaded"),
  GPUSCOPE_ECC_PLACES(uncorrected, aggregate, "Uncorrected", "ever"),
  GPUSCOPE_ECC(uncorrected, volatile, "sram.parity", "SRAM parity errors since the driver loaded"),
  GPUSCOPE_ECC(uncorrected, volatile, "sram.secded", "SRAM double-bit errors since the driver loaded"),
  GPUSCOPE_ECC(uncorrected, aggregate, "sram.parity", "SRAM parity errors ever"),
  GPUSCOPE_ECC(uncorrected, aggregate, "sram.secded", "SRAM double-bit errors ever"),
  GPUSCOPE_ECC(uncorrected, aggregate, "sram.l2", "Uncorrectable errors in L2's SRAM ever"),
  GPUSCOPE_ECC(uncorrected, aggregate, "sram.sm", "Uncorrectable errors in the SMs' SRAM ever"),
  GPUSCOPE_ECC(uncorrected, aggregate, "sram.mcu", "Uncorrectable errors in the microcontrollers' SRAM ever"),
  GPUSCOPE_ECC(uncorrected, aggregate, "sram.pcie", "Uncorrectable errors in the PCIe interface's SRAM ever"),
  GPUSCOPE_ECC(uncorrected, aggregate, "sram.other", "Uncorrectable errors in other SRAM ever"),
  {"ecc.errors.uncorrected.aggregate.sram.thresholdExceeded", flag, live, health, "SRAM errors have passed the limit for a replacement"},
  {"retired_pages.single_bit_ecc.count", number, errors, health, "Pages retired for repeated single-bit errors", "retired_pages.sbe"},
  {"retired_pages.double_bit.count", number, errors, health, "Pages retired for a double-bit error", "retired_pages.dbe"},
  {"retired_pages.pending", flag, live, health, "Pages wait for a reboot to be retired"},
  {"remapped_rows.correctable", number, errors, health, "Rows remapped for correctable errors", "remapped_rows.sbe"},
  {"remapped_rows.uncorrectable", number, errors, health, "Rows remapped for uncorrectable errors", "remapped_rows.dbe"},
  {"remapped_rows.correctable_inactive", number, live, health, "Remappings for correctable errors not yet in force"},
  {"remapped_rows.uncorrectable_inactive", number, live, health, "Remappings for uncorrectable errors not yet in force"},
  {"remapped_rows.pending", flag, live, health, "Rows wait for a reset to be remapped"},
  {"remapped_rows.failure", flag, live, health, "A remapping has failed"},
  {"remapped_rows.histogram.max", number, live, health, "Memory banks with all their spare rows"},
  {"remapped_rows.histogram.high", number, live, health, "Memory banks with most of their spare rows"},
  {"remapped_rows.histogram.partial", number, live, health, "Memory banks with some spare rows"},
  {"remapped_rows.histogram.low", number, live, health, "Memory banks with few spare rows"},
  {"remapped_rows.histogram.none", number, live, health, "Memory banks with no spare row"},
  {"health", text, live, health, "ok, warning, unknown or failed; 'gpuscope doctor' explains it"},
  {"health.findings", text, live, health, "Ids of the errors and warnings behind that verdict, joined by commas"},
  {"ecc.unrepairable_memory", flag, live, health, "Memory has an error that no remapping or repair can fix"},
  {"ecc.channel_repair_pending", flag, live, health, "A memory channel waits for a reset to be swapped for a spare"},
  {"ecc.tpc_repair_pending", flag, live, health, "A pair of SMs (a TPC) waits for a reset to be swapped for a spare"},

  {"compute_mode", text, setting, modes, "default, exclusive_process or prohibited"},
  {"persistence_mode", flag, setting, modes, "The driver stays loaded when nothing uses the GPU"},
  {"ecc.mode.current", flag, setting, modes, "ECC is on"},
  {"ecc.mode.pending", flag, setting, modes, "ECC will be on after a reboot"},
  {"mig.mode.current", flag, setting, modes, "The GPU is split into MIG instances"},
  {"mig.mode.pending", flag, setting, modes, "MIG will be on after a reset"},
  {"display_attached", flag, setting, modes, "A display is plugged in"},
  {"display_mode", flag, setting, modes, "A display is plugged in, under nvidia-smi's older name"},
  {"display_active", flag, live, modes, "The GPU holds memory for a display"},
  {"virtualization_mode", text, fixed, modes, "none, pass-through, vgpu, host_vgpu or host_vsga"},
  {"addressing_mode", text, setting, modes, "How the GPU reaches the host's memory: none, hmm or ats"},
  {"accounting.mode", flag, setting, modes, "The driver keeps statistics of each process"},
  {"accounting.buffer_size", number, fixed, modes, "Processes that those statistics can hold"},
  {"driver_model.current", text, setting, modes, "On Windows: wddm, tcc or mcdm"},
  {"driver_model.pending", text, setting, modes, "The driver model after a reboot"},
  {"gom.current", text, setting, modes, "Operation mode: all_on, compute or low_double_precision", "gpu_operation_mode.current"},
  {"gom.pending", text, setting, modes, "The operation mode after a reboot", "gpu_operation_mode.pending"},
  {"gsp.mode.current", flag, setting, modes, "The GPU System Processor's firmware is in use"},
  {"gsp.mode.default", flag, fixed, modes, "That firmware is used by default"},
  {"dramEncryption.mode.current", flag, setting, modes, "Memory is encrypted"},
  {"dramEncryption.mode.pending", flag, setting, modes, "Memory will be encrypted after a reboot"},
  {"vgpu.licensed", flag, live, modes, "The virtual GPU holds a license"},
  {"vgpu_driver_capability.heterogenous_multivGPU", flag, fixed, modes, "One guest can have vGPUs of several types"},
  {"vgpu_device_capability.fractional_multiVgpu", flag, fixed, modes, "One guest can have several fractional vGPUs"},
  {"vgpu_device_capability.heterogeneous_timeSlice_profile", flag, fixed, modes, "vGPUs of several types can share the GPU"},
  {"vgpu_device_capability.heterogeneous_timeSlice_sizes", flag, fixed, modes, "vGPUs of several sizes can share the GPU"},
  {"vgpu_device_capability.homogeneous_placements", flag, fixed, modes, "Placements of equal vGPUs can be reported"},
  {"vgpu_device_capability.mig_timeSlicing", flag, fixed, modes, "vGPUs can share a MIG instance by time"},
  {"vgpu_device_capability.mig_timeSlicing_mode", flag, setting, modes, "vGPUs do share MIG instances by time"},

#define GPUSCOPE_CUDA_ATTRIBUTE(id, name, help) {"cuda." #name, attribute, fixed, cuda, help},
#include <gpuscope/cuda_attributes.inc>
#undef GPUSCOPE_CUDA_ATTRIBUTE
};
// clang-format on

#undef GPUSCOPE_CLOCK_EVENT
#undef GPUSCOPE_ECC_PLACES
#undef GPUSCOPE_ECC

}  // namespace rows

/// Every field that gpuscope knows, section by section.
inline constexpr const auto& catalogue = rows::all;
inline constexpr std::size_t field_count = std::size(catalogue);

[[nodiscard]] constexpr const Field& describe(FieldId id) { return catalogue[static_cast<std::size_t>(id)]; }

void this_field_is_not_in_the_catalogue();

/// The field of this exact name or alias. Any other name fails to compile.
[[nodiscard]] consteval FieldId field(std::string_view name) {
  const auto size = name.size();
  for (std::uint16_t i = 0; i < field_count; ++i) {
    const Field& row = catalogue[i];
    if ((row.name.size() == size && row.name == name) || (row.alias.size() == size && row.alias == name)) {
      return FieldId{i};
    }
  }
  this_field_is_not_in_the_catalogue();
  return {};
}

/// The field of this name or alias, in any case and with spaces around it.
[[nodiscard]] GPUSCOPE_API std::optional<FieldId> find_field(std::string_view name);
/// The same, with an error that suggests the nearest spelling.
[[nodiscard]] GPUSCOPE_API Result<FieldId> parse_field(std::string_view name);
/// In the catalogue's order.
[[nodiscard]] GPUSCOPE_API std::vector<FieldId> all_fields();

}  // namespace gpuscope
