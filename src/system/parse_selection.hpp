#pragma once

#include <gpuscope/request.hpp>

namespace gpuscope {

/// A selection as the tool's options and the C API give it. Each text is a list with commas.
struct SelectionText {
  std::span<const std::string> gpus;
  std::span<const std::string> where;
  std::span<const std::string> ignore;
  bool visible = false;
};

[[nodiscard]] Result<Selection> parse_selection(const SelectionText& text);

}  // namespace gpuscope
