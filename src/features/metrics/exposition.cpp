#include "features/metrics/exposition.hpp"

#include <utility>

#include "base/text.hpp"

namespace gpuscope {

Labels Labels::with(std::string_view name, std::string_view value) const {
  constexpr std::size_t longest_value = 1024;
  Labels longer = *this;
  if (value.empty()) return longer;
  longer.text_ += formatted("{}{}=\"", text_.empty() ? "" : ",", name);
  for (const char c : printable(value.substr(0, longest_value))) {
    if (c == '"' || c == '\\') longer.text_ += '\\';
    longer.text_ += c;
  }
  longer.text_ += '"';
  return longer;
}

void Exposition::begin(std::string name, Kind kind, std::string_view help) {
  heading_ = formatted("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, kind == Kind::counter ? "counter" : "gauge");
  name_ = families_.insert(name).second ? std::move(name) : "";
}

void Exposition::add(const Labels& labels, double value) {
  if (name_.empty()) return;
  text_ += std::exchange(heading_, "");
  text_ += labels.text().empty() ? formatted("{} {}\n", name_, value)
                                 : formatted("{}{{{}}} {}\n", name_, labels.text(), value);
}

}  // namespace gpuscope
