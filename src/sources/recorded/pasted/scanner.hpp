#pragma once

#include "sources/recorded/pasted/line_reader.hpp"

namespace gpuscope::pasted {

/// Reads text of any length as it arrives, and keeps only what it finds. All of it is one machine, unless it holds
/// several XML dumps: then each is a machine, together with the text above it.
class Scanner {
 public:
  Scanner(const FieldSet& wanted, const Lists& lists);
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;

  /// The next piece of UTF-8, cut anywhere.
  void feed(std::string_view text);
  /// Each machine, or why it cannot be read. Empty if the text holds nothing of the kind.
  [[nodiscard]] std::vector<Result<Machine>> finish();

 private:
  void read_line(std::string_view line);
  /// Both return what is left of the line.
  std::string_view read_outside_dump(std::string_view line);
  std::string_view read_inside_dump(std::string_view line);
  void end_dump(Result<std::vector<Gpu>> gpus);
  void start_paste();
  void end_paste();
  void add_machine(Paste paste);

  FieldSet wanted_;
  Lists lists_;
  std::vector<Result<Machine>> machines_;
  std::string unfinished_line_;
  std::size_t line_number_ = 0;
  bool after_carriage_return_ = false;

  Paste paste_;
  std::vector<std::unique_ptr<LineReader>> readers_;
  std::optional<std::string> dump_;  ///< The text so far, while inside one
  std::size_t dump_line_ = 0;
  std::optional<Paste> previous_;  ///< The last dump's machine, to which the text at the end belongs
};

}  // namespace gpuscope::pasted
