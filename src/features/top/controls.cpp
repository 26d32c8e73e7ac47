#include "features/top/controls.hpp"

#include <utf8cpp/utf8/unchecked.h>

#include <utility>

#include "features/top/drawing.hpp"

namespace gpuscope::top {
namespace {

Controls::View next_view(Controls::View view) {
  return view == Controls::View::processes ? Controls::View::everything
                                           : static_cast<Controls::View>(static_cast<int>(view) + 1);
}

void edit_filter(Controls& controls, char32_t key) {
  constexpr std::size_t longest_filter = 200;
  std::string& filter = controls.filter;
  controls.page = 0;
  controls.typing = key != Key::enter && key != Key::escape;
  if (key == Key::escape) {
    filter.clear();
  } else if (key == Key::backspace) {
    auto end = filter.end();
    if (!filter.empty()) utf8::unchecked::prior(end);
    filter.erase(end, filter.end());
  } else if (key >= ' ' && key < Key::up && filter.size() < longest_filter) {
    utf8::unchecked::append(key, std::back_inserter(filter));
  }
}

}  // namespace

void Controls::press(char32_t key) {
  if (typing) return edit_filter(*this, key);
  if (std::exchange(help, false)) return;
  switch (key) {
    case 'q':
    case 'Q': quit = true; break;
    case '?':
    case 'h':
    case Key::f1: help = true; break;
    case 'k':
    case Key::up: selected = minus_or_zero(selected, 1); break;
    case 'j':
    case Key::down: ++selected; break;
    case '\t': view = next_view(view); break;
    case 's':
    case Key::right: ++sort_column; break;
    case Key::left: --sort_column; break;
    case 'r': reversed = !reversed; break;
    case Key::page_up: page = minus_or_zero(page, 1); break;
    case Key::page_down: ++page; break;
    case 'g': selected_only = !selected_only; break;
    case '/': typing = true; break;
    case Key::escape: filter.clear(); break;
    case ' ': paused = !paused; break;
    default: break;
  }
}

}  // namespace gpuscope::top
