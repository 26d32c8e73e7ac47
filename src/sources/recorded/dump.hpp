#pragma once

#include <gpuscope/gpu.hpp>

namespace pugi {
class xml_node;
}

// The XML of `nvidia-smi -q -x`, from schema v9 on.
namespace gpuscope {

/// Every dump starts and ends with these.
inline constexpr std::string_view dump_mark = "<nvidia_smi_log";
inline constexpr std::string_view dump_end_mark = "</nvidia_smi_log>";
/// A GPU takes at most 70 KiB, most of it the list of its clocks.
inline constexpr std::size_t largest_dump = std::size_t{32} << 20;

/// What a <gpu> element says, with nothing worked out from it and no index.
[[nodiscard]] Gpu read_gpu_element(pugi::xml_node node);

/// The same for each GPU of one dump. The text starts at the root element, on this line of its file.
[[nodiscard]] Result<std::vector<Gpu>> parse_dump(std::string_view text, std::size_t first_line);

/// A process as nvidia-smi describes it in any of its forms. The type is C, G, M for MPS, or several as in C+G.
[[nodiscard]] Process smi_process(std::int64_t pid, std::string_view type, std::string_view name);

[[nodiscard]] inline tl::unexpected<Error> mixed_formats() {
  return failure(ErrorKind::bad_input, "it mixes snapshots and dumps; give each kind a --from of its own");
}

}  // namespace gpuscope
