#pragma once

#include <gpuscope/catalogue.hpp>

#include "model/names.hpp"

// The words that a text field can hold, where it has a fixed set. An empty word is NVML's "not supported".
namespace gpuscope::field_words {

// clang-format off
// Each in the order of NVML's numbers.
inline constexpr std::string_view pstates[] = {"p0", "p1", "p2", "p3", "p4", "p5", "p6", "p7", "p8", "p9", "p10", "p11", "p12", "p13", "p14", "p15",
                                        "", "", "", "", "", "", "", "", "", "", "", "", "", "", "", "", ""};
inline constexpr std::string_view compute_modes[] = {"default", "exclusive_thread", "prohibited", "exclusive_process"};
inline constexpr std::string_view virtualization_modes[] = {"none", "pass-through", "vgpu", "host_vgpu", "host_vsga"};
inline constexpr std::string_view addressing_modes[] = {"none", "hmm", "ats"};
inline constexpr std::string_view driver_models[] = {"wddm", "tcc", "mcdm"};
inline constexpr std::string_view operation_modes[] = {"all_on", "compute", "low_double_precision"};
inline constexpr std::string_view recovery_actions[] = {"none", "reset", "reboot", "drain_p2p", "drain_and_reset", "recover_imex_domain", "bus_reset", "system_reboot"};
inline constexpr std::string_view peer_types[] = {"direct_connected", "switch_connected"};
inline constexpr std::string_view fabric_states[] = {"", "not_started", "in_progress", "completed"};
inline constexpr std::string_view fabric_summaries[] = {"", "healthy", "unhealthy", "limited_capacity"};
inline constexpr std::string_view fabric_bandwidths[] = {"", "degraded", "full"};
inline constexpr std::string_view fabric_flags[] = {"", "true", "false"};
inline constexpr std::string_view fabric_mistakes[] = {"", "none", "incorrect_sysguid", "incorrect_chassis_serial_number", "no_partition", "insufficient_nvlinks",
                                                "incompatible_gpu_firmware", "invalid_location", "gpu_state_invalid", "fabric_out_of_sync"};
inline constexpr std::string_view inforom_states[] = {"valid", "corrupted"};

inline constexpr std::pair<FieldId, std::span<const std::string_view>> by_field[] = {
  {field("state"), state_names},
  {field("health"), health_names},
  {field("pstate"), pstates},
  {field("compute_mode"), compute_modes},
  {field("virtualization_mode"), virtualization_modes},
  {field("addressing_mode"), addressing_modes},
  {field("driver_model.current"), driver_models},
  {field("driver_model.pending"), driver_models},
  {field("gom.current"), operation_modes},
  {field("gom.pending"), operation_modes},
  {field("gpu_recovery_action"), recovery_actions},
  {field("platform.peer_type"), peer_types},
  {field("fabric.state"), fabric_states},
  {field("fabric.health.summary"), fabric_summaries},
  {field("fabric.health.bandwidth"), fabric_bandwidths},
  {field("fabric.health.incorrect_configuration"), fabric_mistakes},
  {field("inforom.checksum_validation"), inforom_states},
};
// clang-format on

}  // namespace gpuscope::field_words
