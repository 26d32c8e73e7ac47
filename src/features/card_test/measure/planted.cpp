#include "features/card_test/measure/planted.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "features/card_test/measure/formats.hpp"
#include "os/environment.hpp"

namespace gpuscope::card_test {
namespace {

std::optional<int> parse_multiprocessor(std::string_view text) {
  const auto number = parse_integer(text);
  if (!number || *number < 0 || *number > 0xFFFF) return std::nullopt;
  return static_cast<int>(*number);
}

bool add_wrong_result(Planted& planted, std::string_view value) {
  const auto parts = split(value, ':');
  const auto format = std::ranges::find_if(
      all_formats(), [&](const Format& known) { return equal_ignoring_case(known.name, parts.back()); });
  if (parts.size() != 2 || format == all_formats().end()) return false;
  planted.wrong_format = format->name;
  planted.wrong_result = parse_multiprocessor(parts.front());
  return planted.wrong_result.has_value();
}

/// False if the word names no fault.
bool add_fault(Planted& planted, std::string_view word) {
  const auto parts = split(word, '=');
  if (parts.size() == 1) {
    planted.alias |= word == "alias";
    planted.copy_bit |= word == "copy-bit";
    planted.hang |= word == "hang";
    return word == "alias" || word == "copy-bit" || word == "hang";
  }
  if (parts.size() != 2) return false;
  if (parts[0] == "bit") {
    planted.bit = parse_integer(parts[1]);
    return planted.bit.has_value();
  }
  if (parts[0] == "shared-bit") {
    planted.shared_bit = parse_multiprocessor(parts[1]);
    return planted.shared_bit.has_value();
  }
  return parts[0] == "wrong-result" && add_wrong_result(planted, parts[1]);
}

}  // namespace

Result<Planted> Planted::from_environment() {
  Planted planted;
  planted.text = lower(trim(os::environment("GPUSCOPE_TEST_PLANT").value_or("")));
  for (const auto word : split(planted.text, ',')) {
    if (word.empty() || add_fault(planted, trim(word))) continue;
    return bad_input(
        "GPUSCOPE_TEST_PLANT: {} is none of bit=N, alias, shared-bit=SM, copy-bit, wrong-result=SM:FORMAT and hang",
        in_quotes(word));
  }
  const std::string kernels = os::environment("GPUSCOPE_TEST_KERNELS").value_or("");
  if (kernels.empty()) return planted;
  planted.kernels = parse_capability(trim(kernels));
  if (!planted.kernels || formats_of(*planted.kernels).empty()) {
    return bad_input("GPUSCOPE_TEST_KERNELS: {} is not a compute capability of 6.0 or more", in_quotes(kernels));
  }
  return planted;
}

}  // namespace gpuscope::card_test
