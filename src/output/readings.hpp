#pragma once

#include "model/names.hpp"
#include "output/table.hpp"
#include "sources/recorded/snapshot.hpp"

// Fields of GPUs, for people and for programs.
namespace gpuscope {

/// With its unit, or a dash for no reading.
[[nodiscard]] Table::Cell reading_cell(const Gpu& gpu, FieldId id);
/// With no unit, and empty for no reading.
[[nodiscard]] std::string plain_text(const Gpu& gpu, FieldId id);
/// Without the maker. A MIG instance that stands under its GPU is only its profile.
[[nodiscard]] std::string short_name(const Gpu& gpu, bool nested);
/// "host, driver 580.95.05, CUDA 13.0"
[[nodiscard]] std::string driver_summary(const Machine& machine);
/// "7.5 / 79.6 GiB"
[[nodiscard]] std::string memory_in_use(const Gpu& gpu);

/// Says that the data is recorded, described or simulated. Empty for the real machine at hand.
[[nodiscard]] std::string provenance(std::span<const Machine> machines);
/// The start of every JSON document about machines: the schema, and where the data comes from.
[[nodiscard]] Json::Object json_header(std::span<const Machine> machines);

[[nodiscard]] Json::Object readings_json(std::span<const Machine> machines, std::span<const Column> columns);
[[nodiscard]] std::string readings_csv(std::span<const Machine> machines, std::span<const Column> columns, bool header);
[[nodiscard]] Table readings_table(std::span<const Machine> machines, std::span<const Column> columns, bool header);

/// Who the GPU is, at the start of a row of verdicts or plans.
[[nodiscard]] Json::Object gpu_identity_json(const std::string& host, const Gpu& gpu);

}  // namespace gpuscope
