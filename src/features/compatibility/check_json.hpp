#pragma once

#include <gpuscope/check.hpp>

#include "base/json.hpp"

// What inspect and check answer, for programs.
namespace gpuscope {

/// In the order of BuildSyntax.
inline constexpr std::string_view build_syntax_names[] = {"cmake", "torch", "nvcc"};

/// "files" and "files_seen".
[[nodiscard]] Json::Object inspection_json(const Inspection& inspection);
/// "verdict", "gpus" and "files".
[[nodiscard]] Json::Object check_json(const CheckReport& report);
}  // namespace gpuscope
