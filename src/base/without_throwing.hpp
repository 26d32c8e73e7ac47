#pragma once

#include <exception>
#include <gpuscope/result.hpp>

namespace gpuscope {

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
