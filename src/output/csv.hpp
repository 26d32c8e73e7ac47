#pragma once

#include <span>
#include <string>

#include "base/json.hpp"

namespace gpuscope {

/// One record, quoted as RFC 4180 says. It ends in a bare line feed, which every reader takes and shells expect.
/// Text that a spreadsheet would take for a formula gets an apostrophe before it; a negative number does not.
[[nodiscard]] std::string csv_line(std::span<const std::string> cells);

/// Objects with the same keys, a line each. A list becomes words with spaces between; an inner object is left out.
[[nodiscard]] std::string rows_csv(const Json::Array& rows, bool header);

}  // namespace gpuscope
