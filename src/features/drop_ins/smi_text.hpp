#pragma once

#include <gpuscope/gpu.hpp>

// Values as nvidia-smi writes them.
namespace gpuscope::smi {

enum class Units { shown, omitted };

/// "memory.total [MiB]"
[[nodiscard]] std::string heading(FieldId id);
/// As in --query-gpu. The GPU must also have been read with the field that context_field names.
[[nodiscard]] std::string cell(const Gpu& gpu, FieldId id, Units units);
/// Another field on which this one's text depends.
[[nodiscard]] std::optional<FieldId> context_field(FieldId id);
[[nodiscard]] std::string mebibytes(const Reading<std::int64_t>& bytes, Units units);
/// Whether nvidia-smi calls it an error, and not N/A.
[[nodiscard]] bool is_failure(Reason reason);

[[nodiscard]] std::vector<Process> processes_by_pid(const Gpu& gpu);
[[nodiscard]] std::string program_of(const Process& process);
/// C, G or C+G.
[[nodiscard]] std::string_view type_of(const Process& process);

/// The line that stands for a GPU that does not answer.
[[nodiscard]] std::string complaint(const Gpu& gpu);
/// Those lines for all such GPUs.
[[nodiscard]] std::string complaints(const Machine& machine);

struct Versions {
  std::string driver = "N/A";
  std::string cuda = "N/A";
  bool has_new_names = false;  ///< From driver 610 on they are the KMD's and the CUDA UMD's
};
[[nodiscard]] Versions versions_of(const Machine& machine);

/// Now, in local time: "Fri Dec 25 10:31:08 2026".
[[nodiscard]] std::string date_text();

}  // namespace gpuscope::smi
