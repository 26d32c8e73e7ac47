#pragma once

#include <gpuscope/result.hpp>
#include <memory>

#include "features/top/drawing.hpp"

namespace gpuscope::top {

/// The terminal, taken over. It is given back when this is destroyed, and when a signal ends the process.
class Screen {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Screen>> open();
  Screen() = default;
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  [[nodiscard]] Size size() const;
  /// Sends only what differs from the last frame. Lines that are too long are cut.
  void show(const Frame& frame) const;
  /// A character or a Key, without waiting.
  [[nodiscard]] std::optional<char32_t> next_key() const;

 private:
  bool colour_ = false;
};

}  // namespace gpuscope::top
