#pragma once

#include <string>

namespace gpuscope::top {

/// Keys that are no character lie beyond Unicode.
enum Key : char32_t {
  enter = '\n',
  escape = 0x1b,
  backspace = 0x7f,
  up = 0x110000,
  down,
  left,
  right,
  page_up,
  page_down,
  f1
};

/// What the user has asked to see. Drawing keeps the positions within what there is.
struct Controls {
  enum class View { everything, plots, processes };

  View view = View::everything;
  std::size_t selected = 0;
  int sort_column = 0;  ///< Of the processes
  bool reversed = false;
  std::size_t page = 0;
  bool selected_only = false;
  std::string filter;
  bool typing = false;
  bool help = false;
  bool paused = false;
  bool quit = false;

  void press(char32_t key);
};

}  // namespace gpuscope::top
