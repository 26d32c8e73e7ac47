#pragma once

#include <array>
#include <string>
#include <string_view>

namespace gpuscope {

using UuidBytes = std::array<unsigned char, 16>;

/// Before the digits of a UUID that redaction has replaced.
inline constexpr std::string_view redaction_mark = "redacted-";

/// 8-4-4-4-12 digits in lower case, with no GPU- or MIG- before them.
[[nodiscard]] std::string uuid_text(const UuidBytes& bytes);
/// A UUID or its start in one spelling: lower case, with no prefix and no dashes.
[[nodiscard]] std::string uuid_digits(std::string_view text);
/// People write x's or zeros over a UUID, and then every card has the same.
[[nodiscard]] bool is_real_uuid(std::string_view text);
/// Digits that are missing or wrong are 0.
[[nodiscard]] UuidBytes uuid_bytes(std::string_view text);

}  // namespace gpuscope
