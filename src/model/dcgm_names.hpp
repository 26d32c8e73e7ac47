#pragma once

#include <gpuscope/catalogue.hpp>

// DCGM's names for our fields, which `serve` writes and pasted text has.
namespace gpuscope::dcgm {

/// The unit of dcgm-exporter up to 4.8, and of `dcgmi dmon`. From 4.9 on, every metric is in a base unit.
enum class OldUnit { catalogue, base, mebibytes, millijoules };

struct Row {  // NOLINT(*.Padding): in the order that reads best in the table.
  FieldId id;
  std::string_view old_name;  ///< Both follow DCGM_FI_
  std::string_view new_name;
  std::string_view heading;  ///< Of its column in `dcgmi dmon`
  OldUnit old_unit = OldUnit::catalogue;
};

/// What dcgm-exporter serves unless it is told otherwise.
inline constexpr Row default_rows[] = {
    {field("clocks.sm"), "DEV_SM_CLOCK", "DEV_SM_CLOCK_HERTZ", "SMCLK"},
    {field("clocks.mem"), "DEV_MEM_CLOCK", "DEV_MEMORY_CLOCK_HERTZ", "MMCLK"},
    {field("temperature.memory"), "DEV_MEMORY_TEMP", "DEV_MEMORY_TEMP_CELSIUS", "MMTMP"},
    {field("temperature.gpu"), "DEV_GPU_TEMP", "DEV_GPU_TEMP_CELSIUS", "TMPTR"},
    {field("power.draw"), "DEV_POWER_USAGE", "DEV_BOARD_POWER_WATTS", "POWER"},
    {field("energy"), "DEV_TOTAL_ENERGY_CONSUMPTION", "DEV_GPU_ENERGY_JOULES_TOTAL", "TOTEC", OldUnit::millijoules},
    {field("pcie.replays"), "DEV_PCIE_REPLAY_COUNTER", "DEV_PCIE_REPLAY_TOTAL", "RPCTR"},
    {field("utilization.gpu"), "DEV_GPU_UTIL", "DEV_GPU_UTIL_RATIO", "GPUTL"},
    {field("utilization.memory"), "DEV_MEM_COPY_UTIL", "DEV_MEMORY_UTIL_RATIO", "MCUTL"},
    {field("utilization.encoder"), "DEV_ENC_UTIL", "DEV_ENC_UTIL_RATIO", "ECUTL"},
    {field("utilization.decoder"), "DEV_DEC_UTIL", "DEV_DEC_UTIL_RATIO", "DCUTL"},
    {field("memory.free"), "DEV_FB_FREE", "DEV_FB_FREE_BYTES", "FBFRE", OldUnit::mebibytes},
    {field("memory.used"), "DEV_FB_USED", "DEV_FB_USED_BYTES", "FBUSD", OldUnit::mebibytes},
    {field("memory.reserved"), "DEV_FB_RESERVED", "DEV_FB_RESERVED_BYTES", "FBRSV", OldUnit::mebibytes},
    {field("memory.total"), "", "DEV_FB_CAPACITY_BYTES", ""},
    {field("vgpu.licensed"), "DEV_VGPU_LICENSE_STATUS", "DEV_VGPU_LICENSE_STATUS", ""},
    {field("remapped_rows.uncorrectable"), "DEV_UNCORRECTABLE_REMAPPED_ROWS", "DEV_ROW_REMAP_UNCORRECTABLE_TOTAL",
     "URMPS"},
    {field("remapped_rows.correctable"), "DEV_CORRECTABLE_REMAPPED_ROWS", "DEV_ROW_REMAP_CORRECTABLE_TOTAL", "CRMPS"},
    {field("remapped_rows.failure"), "DEV_ROW_REMAP_FAILURE", "DEV_ROW_REMAP_FAILED", "RRF"},
    {field("activity.graphics"), "PROF_GR_ENGINE_ACTIVE", "PROF_GR_ENGINE_UTIL_RATIO", "GRACT", OldUnit::base},
    {field("activity.tensor"), "PROF_PIPE_TENSOR_ACTIVE", "PROF_TENSOR_UTIL_RATIO", "TENSO", OldUnit::base},
    {field("activity.dram"), "PROF_DRAM_ACTIVE", "PROF_DRAM_UTIL_RATIO", "DRAMA", OldUnit::base},
    {field("pcie.tx"), "PROF_PCIE_TX_BYTES", "PROF_PCIE_TX_BYTES", "PCITX"},
    {field("pcie.rx"), "PROF_PCIE_RX_BYTES", "PROF_PCIE_RX_BYTES", "PCIRX"},
};

/// What sites add, as far as the health checks read it. The new names are those of DCGM's dcgm_fields.h.
inline constexpr Row optional_rows[] = {
    {field("memory.total"), "DEV_FB_TOTAL", "", "FBTTL", OldUnit::mebibytes},
    {field("clocks.max.sm"), "DEV_MAX_SM_CLOCK", "", "SMMAX"},
    {field("clocks_event_reasons.active"), "DEV_CLOCK_THROTTLE_REASONS", "DEV_CLOCKS_EVENT_REASONS", "DVCCTR"},
    {field("fan.speed"), "DEV_FAN_SPEED", "", "FANSP"},
    {field("power.limit"), "DEV_POWER_MGMT_LIMIT", "DEV_BOARD_POWER_LIMIT_REQUESTED_WATTS", "PMLMT"},
    {field("power.default_limit"), "DEV_POWER_MGMT_LIMIT_DEF", "DEV_BOARD_POWER_LIMIT_DEFAULT_WATTS", "PMDEF"},
    {field("enforced.power.limit"), "DEV_ENFORCED_POWER_LIMIT", "DEV_BOARD_POWER_LIMIT_ENFORCED_WATTS", "EPLMT"},
    {field("pcie.link.gen.current"), "DEV_PCIE_LINK_GEN", "", "PCILG"},
    {field("pcie.link.gen.max"), "DEV_PCIE_MAX_LINK_GEN", "", "PCIMG"},
    {field("pcie.link.width.current"), "DEV_PCIE_LINK_WIDTH", "", "PCILW"},
    {field("pcie.link.width.max"), "DEV_PCIE_MAX_LINK_WIDTH", "", "PCIMW"},
    {field("ecc.errors.corrected.volatile.total"), "DEV_ECC_SBE_VOL_TOTAL", "", "ESVTL"},
    {field("ecc.errors.uncorrected.volatile.total"), "DEV_ECC_DBE_VOL_TOTAL", "", "EDVTL"},
    {field("ecc.errors.corrected.aggregate.total"), "DEV_ECC_SBE_AGG_TOTAL", "", "ESATL"},
    {field("ecc.errors.uncorrected.aggregate.total"), "DEV_ECC_DBE_AGG_TOTAL", "", "EDATL"},
    {field("ecc.errors.uncorrected.aggregate.sram.thresholdExceeded"), "DEV_THRESHOLD_SRM", "DEV_SRAM_EXCEEDED",
     "ECCTHRSRM"},
    {field("ecc.unrepairable_memory"), "DEV_MEMORY_UNREPAIRABLE_FLAG", "DEV_MEMORY_UNREPAIRABLE", "MEMUNR"},
    {field("retired_pages.single_bit_ecc.count"), "DEV_RETIRED_SBE", "DEV_PAGE_RETIRED_SBE_TOTAL", "RPSBE"},
    {field("retired_pages.double_bit.count"), "DEV_RETIRED_DBE", "DEV_PAGE_RETIRED_DBE_TOTAL", "RPDBE"},
    {field("retired_pages.pending"), "DEV_RETIRED_PENDING", "DEV_PAGE_RETIRED_PENDING", "RPPEN"},
    {field("remapped_rows.pending"), "DEV_ROW_REMAP_PENDING", "", "RRP"},
    {field("remapped_rows.histogram.none"), "DEV_BANKS_REMAP_ROWS_AVAIL_NONE", "DEV_BANK_REMAP_AVAIL_NONE", "RRAN"},
    {field("nvlink.errors.crc"), "DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL", "DEV_NVLINK_CRC_FLIT_ERROR_TOTAL", "NFELT"},
    {field("nvlink.errors.replay"), "DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL", "DEV_NVLINK_REPLAY_ERROR_TOTAL", "NRELT"},
    {field("nvlink.errors.recovery"), "DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL", "DEV_NVLINK_RECOVERY_ERROR_TOTAL",
     "NRCLT"},
};

/// A MIG instance has its own memory and work, and repeats the rest of its GPU's readings.
[[nodiscard]] constexpr bool is_per_instance(const Row& row) {
  const Section section = describe(row.id).section;
  return section == Section::memory || section == Section::load || row.new_name.starts_with("PROF_");
}

}  // namespace gpuscope::dcgm
