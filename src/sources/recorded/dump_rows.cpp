#include "sources/recorded/dump_rows.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "model/bus_id.hpp"
#include "model/field_words.hpp"

namespace gpuscope::dump {
namespace {

using enum Form;

// clang-format off
// Up to Volta the counters are by place, under single_bit and double_bit; from Turing on, by SRAM and DRAM.
#define GPUSCOPE_DUMP_PLACE(outcome, period, bits, place) \
  {field("ecc.errors." outcome "." period "." place), "ecc_errors/" period "/" bits "/" place}
#define GPUSCOPE_DUMP_ECC(outcome, period, bits, ending) \
  GPUSCOPE_DUMP_PLACE(outcome, period, bits, "total"), \
  GPUSCOPE_DUMP_PLACE(outcome, period, bits, "device_memory"), \
  GPUSCOPE_DUMP_PLACE(outcome, period, bits, "register_file"), \
  GPUSCOPE_DUMP_PLACE(outcome, period, bits, "l1_cache"), \
  GPUSCOPE_DUMP_PLACE(outcome, period, bits, "l2_cache"), \
  GPUSCOPE_DUMP_PLACE(outcome, period, bits, "texture_memory"), \
  GPUSCOPE_DUMP_PLACE(outcome, period, bits, "cbu"), \
  {field("ecc.errors." outcome "." period ".dram"), "ecc_errors/" period "/" bits "/device_memory"}, \
  {field("ecc.errors." outcome "." period ".dram"), "ecc_errors/" period "/dram_" ending}, \
  {field("ecc.errors." outcome "." period ".device_memory"), "ecc_errors/" period "/dram_" ending}, \
  {field("ecc.errors." outcome "." period ".sram"), "ecc_errors/" period "/sram_" ending}
#define GPUSCOPE_DUMP_PERIOD(period) \
  GPUSCOPE_DUMP_ECC("corrected", period, "single_bit", "correctable"), \
  GPUSCOPE_DUMP_ECC("uncorrected", period, "double_bit", "uncorrectable"), \
  {field("ecc.errors.uncorrected." period ".sram.parity"), "ecc_errors/" period "/sram_uncorrectable_parity"}, \
  {field("ecc.errors.uncorrected." period ".sram.secded"), "ecc_errors/" period "/sram_uncorrectable_secded"}
#define GPUSCOPE_DUMP_SRAM(name, tag) \
  {field("ecc.errors.uncorrected.aggregate.sram." name), "ecc_errors/aggregate_uncorrectable_sram_sources/sram_" tag}
// Schema v12 renamed these from "throttle" to "event".
#define GPUSCOPE_DUMP_EVENT(name) \
  {field("clocks_event_reasons." name), "clocks_event_reasons/clocks_event_reason_" name}, \
  {field("clocks_event_reasons." name), "clocks_throttle_reasons/clocks_throttle_reason_" name}
#define GPUSCOPE_DUMP_EVENT_TIME(name, tag) \
  {field("clocks_event_reasons_counters." name), "clocks_event_reasons_counters/clocks_event_reasons_counters_" tag}
#define GPUSCOPE_DUMP_POWER(prefix, section) \
  {field(prefix "power.draw.average"), section "/average_power_draw"}, \
  {field(prefix "power.draw.instant"), section "/instant_power_draw"}, \
  {field(prefix "power.limit"), section "/requested_power_limit"}, \
  {field(prefix "enforced.power.limit"), section "/current_power_limit"}, \
  {field(prefix "power.default_limit"), section "/default_power_limit"}, \
  {field(prefix "power.min_limit"), section "/min_power_limit"}, \
  {field(prefix "power.max_limit"), section "/max_power_limit"}

constexpr Row dump_rows[] = {
  {field("driver_version"), "../driver_version"},
  {field("driver_version"), "../kmd_version"},
  {field("cuda_version"), "../cuda_version"},
  {field("cuda_version"), "../cuda_umd_version"},
  {field("count"), "../attached_gpus"},
  {field("name"), "product_name"},
  {field("architecture"), "product_architecture", first_word},
  {field("uuid"), "uuid"},
  {field("serial"), "serial"},
  {field("board_part_number"), "board_part_number"},
  {field("minor_number"), "minor_number"},
  {field("vbios_version"), "vbios_version"},
  {field("gsp.version"), "gsp_firmware_version"},
  {field("inforom.img"), "inforom_version/img_version"},
  {field("inforom.oem"), "inforom_version/oem_object"},
  {field("inforom.ecc"), "inforom_version/ecc_object"},
  {field("inforom.pwr"), "inforom_version/pwr_object"},

  {field("mig.index"), "index"},
  {field("mig.gpu_instance"), "gpu_instance_id"},
  {field("mig.compute_instance"), "compute_instance_id"},
  {field("sm.count"), "device_attributes/shared/multiprocessor_count"},

  {field("memory.total"), "fb_memory_usage/total"},
  {field("memory.reserved"), "fb_memory_usage/reserved"},
  {field("memory.used"), "fb_memory_usage/used"},
  {field("memory.free"), "fb_memory_usage/free"},
  {field("bar1.total"), "bar1_memory_usage/total"},
  {field("bar1.used"), "bar1_memory_usage/used"},
  {field("protected_memory.total"), "cc_protected_memory_usage/total"},
  {field("protected_memory.used"), "cc_protected_memory_usage/used"},
  {field("protected_memory.free"), "cc_protected_memory_usage/free"},

  {field("utilization.gpu"), "utilization/gpu_util"},
  {field("utilization.memory"), "utilization/memory_util"},
  {field("utilization.encoder"), "utilization/encoder_util"},
  {field("utilization.decoder"), "utilization/decoder_util"},
  {field("utilization.jpeg"), "utilization/jpeg_util"},
  {field("utilization.ofa"), "utilization/ofa_util"},
  {field("encoder.stats.sessionCount"), "encoder_stats/session_count"},
  {field("encoder.stats.averageFps"), "encoder_stats/average_fps"},
  {field("encoder.stats.averageLatency"), "encoder_stats/average_latency"},

  {field("temperature.gpu"), "temperature/gpu_temp"},
  {field("temperature.memory"), "temperature/memory_temp"},
  {field("temperature.gpu.tlimit"), "temperature/gpu_temp_tlimit"},
  {field("temperature.threshold.max_operating"), "temperature/gpu_temp_max_gpu_threshold"},
  {field("temperature.threshold.slowdown"), "temperature/gpu_temp_slow_threshold"},
  {field("temperature.threshold.shutdown"), "temperature/gpu_temp_max_threshold"},
  {field("temperature.threshold.memory"), "temperature/gpu_temp_max_mem_threshold"},
  {field("fan.speed"), "fan_speed"},

  {field("power.draw"), "power_readings/power_draw"},
  {field("power.draw"), "gpu_power_readings/power_draw"},
  {field("power.draw"), "gpu_power_readings/average_power_draw"},
  {field("power.draw"), "gpu_power_readings/instant_power_draw"},
  {field("power.management"), "power_readings/power_management"},
  {field("power.limit"), "power_readings/power_limit"},
  {field("enforced.power.limit"), "power_readings/enforced_power_limit"},
  {field("power.default_limit"), "power_readings/default_power_limit"},
  {field("power.min_limit"), "power_readings/min_power_limit"},
  {field("power.max_limit"), "power_readings/max_power_limit"},
  GPUSCOPE_DUMP_POWER("", "gpu_power_readings"),
  GPUSCOPE_DUMP_POWER("module.", "module_power_readings"),

  {field("pstate"), "performance_state", word},
  {field("pstate"), "gpu_power_readings/power_state", word},
  {field("clocks.current.graphics"), "clocks/graphics_clock"},
  {field("clocks.current.sm"), "clocks/sm_clock"},
  {field("clocks.current.memory"), "clocks/mem_clock"},
  {field("clocks.current.video"), "clocks/video_clock"},
  {field("clocks.max.graphics"), "max_clocks/graphics_clock"},
  {field("clocks.max.sm"), "max_clocks/sm_clock"},
  {field("clocks.max.memory"), "max_clocks/mem_clock"},
  {field("clocks.max.video"), "max_clocks/video_clock"},
  {field("clocks.applications.graphics"), "applications_clocks/graphics_clock"},
  {field("clocks.applications.memory"), "applications_clocks/mem_clock"},
  {field("clocks.default_applications.graphics"), "default_applications_clocks/graphics_clock"},
  {field("clocks.default_applications.memory"), "default_applications_clocks/mem_clock"},
  GPUSCOPE_DUMP_EVENT("gpu_idle"),
  GPUSCOPE_DUMP_EVENT("applications_clocks_setting"),
  GPUSCOPE_DUMP_EVENT("sw_power_cap"),
  GPUSCOPE_DUMP_EVENT("hw_slowdown"),
  GPUSCOPE_DUMP_EVENT("hw_thermal_slowdown"),
  GPUSCOPE_DUMP_EVENT("hw_power_brake_slowdown"),
  GPUSCOPE_DUMP_EVENT("sw_thermal_slowdown"),
  GPUSCOPE_DUMP_EVENT("sync_boost"),
  GPUSCOPE_DUMP_EVENT_TIME("sw_power_cap", "sw_power_cap"),
  GPUSCOPE_DUMP_EVENT_TIME("sync_boost", "sync_boost"),
  GPUSCOPE_DUMP_EVENT_TIME("sw_thermal_slowdown", "sw_therm_slowdown"),
  GPUSCOPE_DUMP_EVENT_TIME("hw_thermal_slowdown", "hw_therm_slowdown"),
  GPUSCOPE_DUMP_EVENT_TIME("hw_power_brake_slowdown", "hw_power_brake"),

  {field("pci.bus_id"), "pci/pci_bus_id", bus_id},
  {field("pci.domain"), "pci/pci_domain", hex},
  {field("pci.bus"), "pci/pci_bus", hex},
  {field("pci.device"), "pci/pci_device", hex},
  {field("pci.device_id"), "pci/pci_device_id", hex},
  {field("pci.sub_device_id"), "pci/pci_sub_system_id", hex},
  {field("pci.baseClass"), "pci/pci_base_class", hex},
  {field("pci.subClass"), "pci/pci_sub_class", hex},
  {field("pcie.link.gen.current"), "pci/pci_gpu_link_info/pcie_gen/current_link_gen"},
  {field("pcie.link.gen.gpucurrent"), "pci/pci_gpu_link_info/pcie_gen/device_current_link_gen"},
  {field("pcie.link.gen.max"), "pci/pci_gpu_link_info/pcie_gen/max_link_gen"},
  {field("pcie.link.gen.gpumax"), "pci/pci_gpu_link_info/pcie_gen/max_device_link_gen"},
  {field("pcie.link.gen.hostmax"), "pci/pci_gpu_link_info/pcie_gen/max_host_link_gen"},
  {field("pcie.link.width.current"), "pci/pci_gpu_link_info/link_widths/current_link_width"},
  {field("pcie.link.width.max"), "pci/pci_gpu_link_info/link_widths/max_link_width"},
  {field("pcie.tx"), "pci/tx_util"},
  {field("pcie.rx"), "pci/rx_util"},
  {field("pcie.replays"), "pci/replay_counter"},

  {field("c2c.mode"), "c2c_mode"},
  {field("fabric.state"), "fabric/state", word},
  {field("fabric.status"), "fabric/status", word},
  {field("fabric.cliqueId"), "fabric/cliqueId"},
  {field("fabric.clusterUuid"), "fabric/clusterUuid"},
  {field("fabric.health.summary"), "fabric/health/summary", word},
  {field("fabric.health.bandwidth"), "fabric/health/bandwidth", word},
  {field("fabric.health.route_recovery_in_progress"), "fabric/health/route_recovery_in_progress"},
  {field("fabric.health.route_unhealthy"), "fabric/health/route_unhealthy"},
  {field("fabric.health.access_timeout_recovery"), "fabric/health/access_timeout_recovery"},
  {field("fabric.health.incorrect_configuration"), "fabric/health/incorrect_configuration", word},
  {field("fabric.health.partition_assigned"), "fabric/health/partition_assigned"},
  {field("platform.chassis_serial_number"), "platformInfo/chassis_serial_number"},
  {field("platform.slot_number"), "platformInfo/slot_number"},
  {field("platform.tray_index"), "platformInfo/tray_index"},
  {field("platform.host_id"), "platformInfo/host_id"},
  {field("platform.peer_type"), "platformInfo/peer_type", word},
  {field("platform.module_id"), "platformInfo/module_id"},
  {field("platform.gpu_fabric_guid"), "platformInfo/gpu_fabric_guid", hex},

  {field("gpu_recovery_action"), "gpu_recovery_action", word},
  GPUSCOPE_DUMP_PERIOD("volatile"),
  GPUSCOPE_DUMP_PERIOD("aggregate"),
  GPUSCOPE_DUMP_SRAM("l2", "l2"),
  GPUSCOPE_DUMP_SRAM("sm", "sm"),
  GPUSCOPE_DUMP_SRAM("mcu", "microcontroller"),
  GPUSCOPE_DUMP_SRAM("pcie", "pcie"),
  GPUSCOPE_DUMP_SRAM("other", "other"),
  {field("ecc.errors.uncorrected.aggregate.sram.thresholdExceeded"), "ecc_errors/aggregate/sram_threshold_exceeded"},
  {field("ecc.channel_repair_pending"), "ecc_errors/channel_repair_pending"},
  {field("ecc.tpc_repair_pending"), "ecc_errors/tpc_repair_pending"},
  {field("ecc.unrepairable_memory"), "ecc_errors/unrepairable_memory"},
  {field("retired_pages.single_bit_ecc.count"), "retired_pages/multiple_single_bit_retirement/retired_count"},
  {field("retired_pages.double_bit.count"), "retired_pages/double_bit_retirement/retired_count"},
  {field("retired_pages.pending"), "retired_pages/pending_retirement"},
  {field("retired_pages.pending"), "retired_pages/pending_blacklist"},
  {field("remapped_rows.correctable"), "remapped_rows/remapped_row_corr"},
  {field("remapped_rows.uncorrectable"), "remapped_rows/remapped_row_unc"},
  {field("remapped_rows.correctable_inactive"), "remapped_rows/remapped_row_corr_inactive"},
  {field("remapped_rows.uncorrectable_inactive"), "remapped_rows/remapped_row_unc_inactive"},
  {field("remapped_rows.pending"), "remapped_rows/remapped_row_pending"},
  {field("remapped_rows.failure"), "remapped_rows/remapped_row_failure"},
  {field("remapped_rows.histogram.max"), "remapped_rows/row_remapper_histogram/row_remapper_histogram_max"},
  {field("remapped_rows.histogram.high"), "remapped_rows/row_remapper_histogram/row_remapper_histogram_high"},
  {field("remapped_rows.histogram.partial"), "remapped_rows/row_remapper_histogram/row_remapper_histogram_partial"},
  {field("remapped_rows.histogram.low"), "remapped_rows/row_remapper_histogram/row_remapper_histogram_low"},
  {field("remapped_rows.histogram.none"), "remapped_rows/row_remapper_histogram/row_remapper_histogram_none"},

  {field("compute_mode"), "compute_mode", word},
  {field("persistence_mode"), "persistence_mode"},
  {field("ecc.mode.current"), "ecc_mode/current_ecc"},
  {field("ecc.mode.pending"), "ecc_mode/pending_ecc"},
  {field("mig.mode.current"), "mig_mode/current_mig"},
  {field("mig.mode.pending"), "mig_mode/pending_mig"},
  {field("display_attached"), "display_attached"},
  {field("display_attached"), "display_mode"},
  {field("display_mode"), "display_mode"},
  {field("display_mode"), "display_attached"},
  {field("display_active"), "display_active"},
  {field("virtualization_mode"), "gpu_virtualization_mode/virtualization_mode", word},
  {field("vgpu.licensed"), "vgpu_software_licensed_product/license_status", license},
  {field("vgpu.licensed"), "grid_licensed_product/license_status", license},
  {field("addressing_mode"), "addressing_mode", word},
  {field("accounting.mode"), "accounting_mode"},
  {field("accounting.buffer_size"), "accounting_mode_buffer_size"},
  {field("driver_model.current"), "driver_model/current_dm", word},
  {field("driver_model.pending"), "driver_model/pending_dm", word},
  {field("gom.current"), "gpu_operation_mode/current_gom", word},
  {field("gom.pending"), "gpu_operation_mode/pending_gom", word},
  {field("dramEncryption.mode.current"), "dram_encryption_mode/current_dram_encryption"},
  {field("dramEncryption.mode.pending"), "dram_encryption_mode/pending_dram_encryption"},
};

constexpr std::string_view requires_reset = "gpu requires reset";

// What stands in place of a value, with or without brackets.
constexpr std::pair<std::string_view, Reason> missing_values[] = {
  {"", Reason::not_supported},
  {"n/a", Reason::not_supported},
  {"not supported", Reason::not_supported},
  {"not found", Reason::not_supported},
  {"requested functionality has been deprecated", Reason::not_supported},
  {"not available in wddm driver model", Reason::not_supported},
  {"insufficient permissions", Reason::no_permission},
  {"gpu is lost", Reason::gpu_lost},
  {requires_reset, Reason::driver_error},
  {"timeout", Reason::timed_out},
  {"function not found", Reason::driver_too_old},
  {"unknown error", Reason::driver_error},
  {"err!", Reason::driver_error},
  {"redacted", Reason::not_recorded},
};

constexpr std::pair<std::string_view, bool> flag_words[] = {
  {"enabled", true}, {"yes", true}, {"active", true}, {"true", true}, {"supported", true}, {"on", true},
  {"disabled", false}, {"no", false}, {"not active", false}, {"false", false}, {"off", false},
};

struct Suffix {
  Unit unit;
  std::string_view text;
  double factor = 1;
};

constexpr Suffix suffixes[] = {
  {Unit::none, ""}, {Unit::none, "x"}, {Unit::none, "bank(s)"}, {Unit::bytes, "mib", 0x1p20},
  {Unit::bytes_per_second, "kb/s", 1024}, {Unit::watts, "w"}, {Unit::megahertz, "mhz"}, {Unit::celsius, "c"},
  {Unit::percent, "%"}, {Unit::seconds, "us"}, {Unit::seconds, "ms", 1e3}, {Unit::seconds, ""},
};
// clang-format on

Reading<Value> decode_quantity(std::string_view text, const Kind& kind) {
  const auto end = std::min(text.find_first_not_of("-.0123456789"), text.size());
  const auto number = parse_real(text.substr(0, end));
  const auto* suffix = std::ranges::find_if(
      suffixes, [&](const Suffix& known) { return known.unit == kind.unit && known.text == trim(text.substr(end)); });
  if (!number || suffix == std::end(suffixes)) return no_reading(Reason::implausible);
  return from_number(kind.unit == Unit::seconds ? *number * suffix->factor / 1e6 : *number * suffix->factor, kind);
}

Reading<Value> decode_string(std::string_view text, Form form) {
  std::string small = lower(text);
  switch (form) {
    case word: {
      std::ranges::replace(small, ' ', '_');
      return small;
    }
    case first_word: return std::string(split(text, ' ').front());
    case hex:
      if (small.starts_with("0x")) small.erase(0, 2);
      if (small.find_first_not_of("0123456789abcdef") != std::string::npos) return no_reading(Reason::implausible);
      return "0x" + upper(small);
    case bus_id:
      if (const auto bus = BusId::parse(text)) return bus->text();
      return no_reading(Reason::implausible);
    default: return std::string(text);
  }
}

// A word that we do not know is no reading.
Reading<Value> known_word(FieldId id, std::string text) {
  constexpr std::pair<std::string_view, std::string_view> spellings[] = {{"gpu_reset", "reset"},
                                                                         {"node_reboot", "reboot"},
                                                                         {"e._process", "exclusive_process"},
                                                                         {"e._thread", "exclusive_thread"},
                                                                         {"wdm", "tcc"},
                                                                         {"unknown", ""}};
  for (const auto& [spelling, ours] : spellings) {
    if (text == spelling) text = ours;
  }
  const auto* words = std::ranges::find(field_words::by_field, id, [](const auto& row) { return row.first; });
  if (text.empty()) return no_reading(Reason::not_supported);
  if (words != std::end(field_words::by_field) && !contains(words->second, text))
    return no_reading(Reason::implausible);
  return text;
}

std::string_view without_brackets(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

std::span<const Row> rows() { return dump_rows; }

Reading<Value> from_number(double number, const Kind& kind) {
  if (kind.type == Type::boolean) return number != 0;
  if (number < kind.least || number > kind.most) return no_reading(Reason::implausible);
  return kind.type == Type::real ? Value(number) : Value(static_cast<std::int64_t>(std::llround(number)));
}

Reading<Value> decode(std::string_view text, const Kind& kind, Form form) {
  text = trim(text);
  const std::string small = lower(without_brackets(text));
  for (const auto& [words, reason] : missing_values) {
    if (small == words) return no_reading(reason);
  }
  // Driver 610 writes: Deprecated, see "KMD version" instead
  if (small.starts_with("deprecated") || small.starts_with("n/a (")) return no_reading(Reason::not_supported);
  if (form == license && (small.starts_with("licensed") || small.starts_with("unlicensed"))) {
    return small.starts_with("licensed");
  }
  switch (kind.type) {
    case Type::integer:
    case Type::real: return decode_quantity(small, kind);
    case Type::text: return decode_string(text, form);
    case Type::version:
      if (const auto version = Version::parse(split(text, ' ').front())) return *version;
      break;
    case Type::boolean:
      for (const auto& [spelling, flag] : flag_words) {
        if (small == spelling) return flag;
      }
  }
  return no_reading(Reason::implausible);
}

void store(Gpu& gpu, const Row& row, std::string_view text) {
  auto reading = decode(text, describe(row.id).kind, row.form);
  if (reading && row.form == word) reading = known_word(row.id, to_string(*reading));
  if (row.id == field("gpu_recovery_action") && gpu.get<"gpu_recovery_action">() == "reset") return;
  const bool failed_before = gpu.reading(row.id) == no_reading(Reason::driver_error);
  if (!failed_before || reading != no_reading(Reason::not_supported)) gpu.set(row.id, std::move(reading));
  if (equal_ignoring_case(without_brackets(trim(text)), requires_reset) &&
      gpu.get<"gpu_recovery_action">().value_or("none") == "none") {
    gpu.set(field("gpu_recovery_action"), std::string("reset"));
  }
}

void store(Gpu& gpu, FieldId id, std::string_view text) {
  const auto* row = std::ranges::find(dump_rows, id, &Row::id);
  store(gpu, row != std::end(dump_rows) ? *row : Row{id, ""}, text);
}

}  // namespace gpuscope::dump
