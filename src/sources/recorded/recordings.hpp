#pragma once

#include <gpuscope/request.hpp>

#include "model/field_set.hpp"

// Machines that were written down: files, pipes, and the machines that ship with gpuscope.
namespace gpuscope {

struct ShippedMachine {
  std::string_view name;
  std::string_view snapshot;
};
/// The files of machines/, built in.
[[nodiscard]] std::span<const ShippedMachine> shipped_machines();

/// A file to read, and the name of its host if it gives none.
struct RecordingFile {
  std::string path;
  std::string host;
};
/// A folder becomes the files in and below it, in the order of their paths; anything else is one file.
/// A part of the folder that cannot be read is an error in its place.
[[nodiscard]] std::vector<Result<RecordingFile>> files_of(const std::string& source);

/// Each machine in the bytes of snapshots, dumps or pasted text, with at least these fields and lists, or why that one
/// cannot be read. There is always at least one entry.
[[nodiscard]] std::vector<Result<Machine>> parse_recording(std::string bytes, const FieldSet& wanted,
                                                           const Lists& lists);

/// The same for a file, standard input ("-") or a shipped name.
[[nodiscard]] std::vector<Result<Machine>> load_recording(const RecordingFile& file, const FieldSet& wanted,
                                                          const Lists& lists);

/// Gives each GPU its host, and the fields that follow from others. `wanted` has been through with_inputs.
void complete_recording(Machine& machine, const FieldSet& wanted);

}  // namespace gpuscope
