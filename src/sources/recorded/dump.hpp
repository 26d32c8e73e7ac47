#pragma once

#include <gpuscope/request.hpp>

#include "model/field_set.hpp"

// The XML of `nvidia-smi -q -x`, from schema v9 on.
namespace gpuscope {

/// Every dump holds this.
inline constexpr std::string_view dump_mark = "<nvidia_smi_log";

/// Each dump in the text, with at least these fields and lists. Lines around them, such as a prompt, are passed over.
[[nodiscard]] Result<std::vector<Machine>> parse_dumps(std::string_view text, const FieldSet& wanted,
                                                       const Lists& lists);

[[nodiscard]] inline tl::unexpected<Error> mixed_formats() {
  return failure(ErrorKind::bad_input, "it mixes snapshots and dumps; give each kind a --from of its own");
}

}  // namespace gpuscope
