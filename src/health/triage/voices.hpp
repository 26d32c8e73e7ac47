#pragma once

#include "health/triage/clues.hpp"

namespace gpuscope::triage {

/// Follows a text from line to line, since comments, statements and lists go on over several.
class VoiceReader {
 public:
  /// The next line that is not empty, with its `voice`.
  [[nodiscard]] Line read(std::string_view raw);

 private:
  [[nodiscard]] bool is_in_comment(std::string_view text);
  [[nodiscard]] Voice voice_of_code(std::string_view raw, const Line& line);

  Voice previous_ = Voice::report;
  int comment_lines_left_ = 0;
  std::optional<std::size_t> block_indent_;
  int package_rows_ = 0;
};

/// Whether a line in this voice can show the sign.
[[nodiscard]] bool can_show(Voice voice, Sign sign);

}  // namespace gpuscope::triage
