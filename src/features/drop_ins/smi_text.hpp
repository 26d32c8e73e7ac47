#pragma once

#include <gpuscope/gpu.hpp>

// Fields as nvidia-smi's --query-gpu writes them.
namespace gpuscope::smi {

/// "memory.total [MiB]"
[[nodiscard]] std::string heading(FieldId id);
/// The GPU must have been read with `driver_version` and `platform.peer_type` too, if needs_context says so.
[[nodiscard]] std::string cell(const Gpu& gpu, FieldId id, bool units);
[[nodiscard]] std::optional<FieldId> needs_context(FieldId id);
[[nodiscard]] std::string mebibytes(const Reading<std::int64_t>& bytes, bool units);
/// Now, in local time.
[[nodiscard]] std::string clock_text();

}  // namespace gpuscope::smi
