#pragma once

#include <gpuscope/gpu.hpp>
#include <span>

// Where each field stands in a dump, and how nvidia-smi writes it.
namespace gpuscope::dump {

inline constexpr std::size_t most_instances = 64;

enum class Form {
  plain,       ///< As the field's type suggests: a number and its unit, a word for yes or no, a version, text
  word,        ///< "Switch Connected" is switch_connected
  first_word,  ///< "Ada Lovelace" is Ada
  hex,         ///< With or without 0x
  bus_id,
  license,  ///< "Licensed (Expiry: ...)" is true, and "Unlicensed (Restricted)" false
};

struct Row {
  FieldId id;
  const char* path;  ///< From <gpu> or <mig_device>
  Form form = Form::plain;
};

/// A field has a row for each place that some schema gives it. The first that has a value counts.
[[nodiscard]] std::span<const Row> rows();

/// Where drivers before 570 ask for a reset, in place of the recovery action.
inline constexpr const char* reset_required_path = "gpu_reset_status/reset_required";
inline constexpr const char* drain_recommended_path = "gpu_reset_status/drain_and_reset_recommended";

[[nodiscard]] Reading<Value> decode(std::string_view text, const Kind& kind, Form form = Form::plain);

/// A number in the catalogue's unit, or 0 or 1 for a flag.
[[nodiscard]] Reading<Value> from_number(double number, const Kind& kind);

/// Decodes the text into the row's field. "N/A" does not replace a failure that another row has given.
/// "GPU requires reset" in place of any value is also a recovery action.
void store(Gpu& gpu, const Row& row, std::string_view text);

/// The same in the form of the field's first row, for the outputs that have no elements.
void store(Gpu& gpu, FieldId id, std::string_view text);

}  // namespace gpuscope::dump
