#pragma once

#include <gpuscope/reserve.hpp>

// The lock folder. Each process that holds GPUs, or waits for them, keeps there a note under a name of its own making.
// Nobody writes to a file that another made, so leftovers of other users cannot get in the way.
namespace gpuscope::ledger {

/// Names the note of the `gpuscope run` that this process runs inside.
inline constexpr const char* enclosing_variable = "GPUSCOPE_RESERVATION";

struct Note {
  std::string name;
  Holder holder;
  bool stopped = false;  ///< As by Ctrl-Z
};

/// Keeps every other process from taking GPUs while it lives. It makes the folder if there is none.
using Turn = std::shared_ptr<void>;
[[nodiscard]] Result<Turn> take_turn();

/// Sorted. Some may be leftovers.
[[nodiscard]] Result<std::vector<std::string>> names_starting(std::string_view prefix);
/// Nothing for a file that is no note, or whose process has ended. The latter is removed, where that is allowed.
[[nodiscard]] Result<std::optional<Note>> read(const std::string& name);

/// The note stays until the result is destroyed, or this process ends.
[[nodiscard]] Result<std::shared_ptr<Reservation::Hold>> post(const std::string& prefix,
                                                              const std::vector<std::string>& uuids,
                                                              const std::string& title);
/// Lets the note outlast an exec, and sets the environment of the program to come.
void hand_over(const Reservation::Hold& hold, const Choice& choice);

}  // namespace gpuscope::ledger
