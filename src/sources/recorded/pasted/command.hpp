#pragma once

#include "sources/recorded/pasted/paste.hpp"

namespace gpuscope::pasted {

/// What a typed command of nvidia-smi tells of the output below it.
struct Command {
  /// Nothing if the line is no such command, as when prose names one.
  [[nodiscard]] static std::optional<Command> in(std::string_view line);

  /// The GPUs of its output, with the names that it chose them by. Those that it has mixed up are set aside.
  [[nodiscard]] std::vector<Gpu> named(std::vector<Gpu> gpus, Paste& paste) const;

  bool is_shown = false;
  std::vector<Gpu> chosen;  ///< By -i, each with its index, bus id or UUID
  bool sorts = false;
  bool repeats = false;
  bool keeps_only_head = false;
  std::optional<std::int64_t> most_rows;  ///< That head or tail let through
  bool is_confined = false;               ///< To a container or a job, which numbers its own GPUs from 0
  std::string unlabelled_fields;          ///< What it queries, if it prints them with no header
};

/// The line is a command of nvidia-smi in a container or a job.
[[nodiscard]] bool runs_confined(std::string_view line);
/// The index that a container gives a GPU may be another card's on the host. The place still says as much.
void forget_own_numbering(std::span<Gpu> gpus);

}  // namespace gpuscope::pasted
