#pragma once

#include <gpuscope/request.hpp>

#include "model/field_set.hpp"

// Machines that are elsewhere: files, pipes, and the machines that ship with gpuscope.
namespace gpuscope {

struct ShippedMachine {
  std::string_view name;
  std::string_view snapshot;
};
/// The files of machines/, built in.
[[nodiscard]] std::span<const ShippedMachine> shipped_machines();

/// A folder becomes its snapshots and dumps, in the order of their names; anything else stays as it is.
[[nodiscard]] Result<std::vector<std::string>> files_of(const std::string& source);

/// Each machine in the bytes of a snapshot or a dump.
[[nodiscard]] Result<std::vector<Machine>> parse_recording(std::string bytes, const FieldSet& wanted,
                                                           const Lists& lists);

/// Each machine in a file, in standard input ("-") or under a shipped name, with at least these fields and lists.
[[nodiscard]] Result<std::vector<Machine>> load_recording(const std::string& source, const FieldSet& wanted,
                                                          const Lists& lists);

}  // namespace gpuscope
