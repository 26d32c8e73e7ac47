#include "cli/command.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/color_option.hpp"

namespace gpuscope::cli {
namespace {

template <class T>
T value_of_option(const Option& option, Result<T> parsed) {
  if (!parsed) fail(bad_input("{}: {}", option.long_name(), parsed.error().message));
  return *parsed;
}

}  // namespace

std::span<const std::string> Arguments::values(const Option& option) const {
  const auto found = options.find(option.key());
  return found == options.end() ? std::span<const std::string>() : found->second;
}

std::optional<std::string> Arguments::value(const Option& option) const {
  const auto given = values(option);
  return given.empty() ? std::nullopt : std::optional(given.back());
}

std::optional<std::int64_t> Arguments::integer(const Option& option, std::int64_t least, std::int64_t most) const {
  const auto text = value(option);
  if (!text) return std::nullopt;
  const auto number = parse_integer(trim(*text));
  if (!number || *number < least || *number > most) {
    fail(bad_input("{}: {} is not a whole number from {} to {}", option.long_name(), in_quotes(*text), least, most));
  }
  return number;
}

std::optional<std::int64_t> Arguments::size(const Option& option) const {
  const auto text = value(option);
  return text ? std::optional(value_of_option(option, parse_size(*text))) : std::nullopt;
}

std::optional<std::chrono::nanoseconds> Arguments::duration(const Option& option) const {
  const auto text = value(option);
  return text ? std::optional(value_of_option(option, parse_duration(*text))) : std::nullopt;
}

std::optional<std::size_t> Arguments::choice(const Option& option, std::span<const std::string_view> words) const {
  const auto text = value(option);
  return text ? std::optional(choose(option.long_name(), *text, words)) : std::nullopt;
}

std::size_t choose(std::string_view what, std::string_view typed, std::span<const std::string_view> words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (equal_ignoring_case(trim(typed), words[i])) return i;
  }
  fail(bad_input("{}: {} is not one of {}{}", what, in_quotes(typed),
                 join(std::vector<std::string>(words.begin(), words.end()), ", "), suggestion(typed, words)));
}

std::vector<Option> Command::all_options() const {
  std::vector<Option> all;
  for (const auto group : options) all.insert(all.end(), group.begin(), group.end());
  if (style == Style::plain) all.push_back(color_option);
  return all;
}

int exit_status_for(ErrorKind kind) {
  if (kind == ErrorKind::no_match) return Exit::no;
  return kind == ErrorKind::bad_input || kind == ErrorKind::system ? Exit::bad_usage : Exit::cannot_ask;
}

}  // namespace gpuscope::cli
