#pragma once

#include <exception>
#include <gpuscope/request.hpp>

namespace gpuscope {

/// The steps after reading that are the same for every source: the condition, warnings, and dropping unasked lists.
void finish_answer(Machine& machine, const Request& request);
/// Selects from a recording, and finishes.
[[nodiscard]] Result<Machine> answer_from(Machine recording, const Request& request);

/// The standard library throws when memory or threads run out; the API does not.
template <class Action>
[[nodiscard]] auto without_throwing(Action action) -> decltype(action()) {
  try {
    return action();
  } catch (const std::exception& error) {
    return failure(ErrorKind::system, error.what());
  }
}

}  // namespace gpuscope
