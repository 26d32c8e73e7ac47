#pragma once

#include "base/text.hpp"

// A trace of `bottleneck` holds a snapshot, and is none. Its first key tells it apart.
namespace gpuscope {

inline constexpr std::string_view trace_mark = "gpuscope_trace";
inline constexpr std::size_t trace_mark_within = 64;  ///< Bytes

[[nodiscard]] inline bool starts_as_trace(std::string_view text) {
  return contains(text.substr(0, trace_mark_within), trace_mark);
}

}  // namespace gpuscope
