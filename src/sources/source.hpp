#pragma once

#include <gpuscope/request.hpp>

namespace gpuscope {

/// A machine that can be read: the live one, a recording, or one that is elsewhere. Safe across threads and forks.
class Source {
 public:
  virtual ~Source() = default;

  /// The GPUs that the selection names and shows, with at least the fields of the request and of its condition.
  /// System applies the condition and decides `health`, so that every source gives the same verdicts.
  [[nodiscard]] virtual Result<Machine> read(const Request& request, std::chrono::nanoseconds timeout) const = 0;

  /// Whether each field takes time to read. Otherwise all that a source has comes at once.
  [[nodiscard]] virtual bool reads_field_by_field() const { return false; }
};

}  // namespace gpuscope
