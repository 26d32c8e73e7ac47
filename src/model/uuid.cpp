#include "model/uuid.hpp"

#include "base/text.hpp"

namespace gpuscope {

std::string uuid_text(const UuidBytes& bytes) {
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    text += formatted("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
  }
  return text;
}

std::string uuid_digits(std::string_view text) {
  std::string digits = lower(text);
  if (digits.starts_with("gpu-") || digits.starts_with("mig-")) digits.erase(0, 4);
  if (digits.starts_with(redaction_mark)) digits.erase(0, redaction_mark.size());
  std::erase(digits, '-');
  return digits;
}

bool is_real_uuid(std::string_view text) {
  const std::string digits = uuid_digits(text);
  return digits.size() >= 8 && digits.find_first_not_of("0123456789abcdef") == std::string::npos &&
         digits.find_first_not_of(digits.front()) != std::string::npos;
}

UuidBytes uuid_bytes(std::string_view text) {
  const std::string digits = uuid_digits(text);
  UuidBytes bytes{};
  for (std::size_t i = 0; i < bytes.size() && 2 * i + 1 < digits.size(); ++i) {
    bytes[i] = static_cast<unsigned char>(parse_integer(digits.substr(2 * i, 2), 16).value_or(0));
  }
  return bytes;
}

}  // namespace gpuscope
