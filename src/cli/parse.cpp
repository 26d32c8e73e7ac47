#include "cli/parse.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/load_machines.hpp"
#include "os/paths.hpp"

namespace gpuscope::cli {
namespace {

// CLI11 gives a flag this value when the user wrote none.
constexpr std::string_view bare_flag = "true";
constexpr std::string_view replay_name = "--replay";

CLI::Option* declare(CLI::App& parser, const Option& option) {
  const std::string names(option.names);
  if (option.takes == Option::Takes::optional_value) return parser.add_flag(names);
  if (option.value.empty()) return parser.add_flag(names)->disable_flag_override();
  return parser.add_option(names)->allow_extra_args(false)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void refuse_unknown_option(const Command& command, std::string_view word) {
  std::vector<std::string_view> names{"--help"};
  for (const Option& option : command.all_options()) names.push_back(option.long_name());
  const auto name = word.substr(0, word.find('='));
  const bool names_a_source = name == from_option.long_name() || name == hosts_option.long_name();
  // One that runs a command on the GPUs which it selects.
  if (names_a_source && command.style == Command::Style::runs_command && contains(names, gpu_option.long_name())) {
    fail(bad_input("'{}' needs the live machine, so it has no {}; 'gpuscope sim' simulates a recorded one",
                   command.name, name));
  }
  const bool means_replay = name == from_option.long_name() && contains(names, replay_name);
  const std::string hint = means_replay ? "; --replay reads what it has saved" : suggestion(name, names);
  fail(bad_input("'{}' has no option {}{}", command.name, in_quotes(name),
                 hint.empty() ? formatted("; see 'gpuscope {} --help'", command.name) : hint));
}

std::optional<std::string> likely_slip(const Command& command, const Arguments& arguments, const std::string& word) {
  for (const Option& option : command.all_options()) {
    if (option.takes == Option::Takes::optional_value && arguments.has(option) && parse_duration(word)) {
      return formatted("write {}={}", option.long_name(), word);
    }
  }
  const bool is_command =
      std::ranges::any_of(commands(), [&](const Command* other) { return split(other->name, ' ').front() == word; });
  if (is_command && &command == commands().front()) return "the command comes first, and its options after it";
  if (std::error_code error; !std::filesystem::exists(os::path_of(word), error)) return std::nullopt;
  for (const Option& option : command.all_options()) {
    const bool is_from = option.names == from_option.names;
    if (!is_from && option.long_name() != replay_name) continue;
    if (arguments.has(option)) {  // As after a wildcard
      return formatted("{} takes one file{}", option.long_name(),
                       option.takes == Option::Takes::many ? " or folder, and can be repeated" : "");
    }
    return is_from
               ? "a snapshot or a bug report goes after --from, and 'gpuscope check' takes programs and environments"
               : "a file that was saved with -o goes after --replay";
  }
  return std::nullopt;
}

void check_operands(const Command& command, const Arguments& arguments) {
  const auto usage = command.operands.substr(0, std::min(command.operands.find("[--"), command.operands.find("--")));
  std::size_t least = 0;
  std::size_t most = 0;
  for (const auto name : split(trim(usage), ' ')) {
    least += !name.empty() && !name.starts_with('[') ? 1 : 0;
    most += name.find("...") != std::string_view::npos ? arguments.operands.size() : name.empty() ? 0 : 1;
  }
  const std::string line = formatted("usage: gpuscope {} [OPTIONS] {}", command.name, command.operands);
  if (arguments.operands.size() > most) {
    const std::string& word = arguments.operands[most];
    fail(bad_input("unexpected {}; {}", in_quotes(word),
                   likely_slip(command, arguments, word).value_or(std::string(trim(line)))));
  }
  if (arguments.operands.size() < least)
    fail(bad_input("{} is missing; {}", split(usage, ' ')[arguments.operands.size()], line));
  if (command.style == Command::Style::runs_command && arguments.command.empty()) {
    fail(bad_input("the command to run is missing; {}", line));
  }
}

Arguments parse_options(const Command& command, std::vector<std::string> words) {
  Arguments arguments;
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras()->allow_windows_style_options(false);
  std::vector<std::pair<Option, CLI::Option*>> declared;
  for (const Option& option : command.all_options()) declared.emplace_back(option, declare(parser, option));
  for (const Option& option : command.all_options()) {
    // CLI11 would take the next word for the value, as after --gpu=$UNSET.
    if (contains(words, formatted("{}=", option.long_name()))) fail(bad_input("{}= has no value", option.long_name()));
  }
  try {
    std::ranges::reverse(words);
    parser.parse(words);
    for (const auto& [option, parsed] : declared) {
      if (parsed->count() == 0) continue;
      auto& values = arguments.options[option.key()] = parsed->results();
      if (option.value.empty() || option.takes == Option::Takes::optional_value) std::erase(values, bare_flag);
      if (option.takes == Option::Takes::one && values.size() > 1)
        fail(bad_input("{} is given twice", option.long_name()));
    }
  } catch (const CLI::Error& error) {
    fail(bad_input("{}; see 'gpuscope {} --help'", printable(error.what()), command.name));
  }

  arguments.operands = parser.remaining();
  for (const auto& word : arguments.operands) {
    if (word.size() > 1 && word.starts_with('-')) refuse_unknown_option(command, word);
  }
  return arguments;
}

}  // namespace

Arguments parse(const Command& command, std::vector<std::string> words) {
  if (command.style == Command::Style::drop_in) return {.operands = std::move(words)};
  const auto dashes = std::ranges::find(words, "--");
  std::vector<std::string> literal(dashes == words.end() ? dashes : dashes + 1, words.end());
  words.erase(dashes, words.end());

  // To declare the options takes a twentieth of the quickest query.
  const bool has_options = std::ranges::any_of(words, [](const std::string& word) { return word.starts_with('-'); });
  Arguments arguments =
      has_options ? parse_options(command, std::move(words)) : Arguments{.operands = std::move(words)};
  auto& rest = command.style == Command::Style::plain ? arguments.operands : arguments.command;
  rest.insert(rest.end(), literal.begin(), literal.end());
  check_operands(command, arguments);
  add_listed_hosts(arguments);
  return arguments;
}

}  // namespace gpuscope::cli
