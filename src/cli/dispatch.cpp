#include "cli/dispatch.hpp"

#include <gpuscope/system.hpp>

#include "base/text.hpp"
#include "cli/color_option.hpp"
#include "cli/command_hint.hpp"
#include "cli/help.hpp"
#include "cli/output.hpp"
#include "cli/parse.hpp"
#include "os/terminal.hpp"

namespace gpuscope::cli {
namespace {

using Words = std::vector<std::string>;

std::span<const Command* const> known_commands;

bool asks_for_help(const Words& words) {
  return std::any_of(words.begin(), std::ranges::find(words, "--"),
                     [](auto& word) { return word == "-h" || word == "--help"; });
}

[[noreturn]] void show(const std::string& text) {
  print(text);
  quit(Exit::done);
}

const Command* drop_in_named(std::string_view program) {
  program = file_name(program);
  if (program.ends_with(".exe")) program.remove_suffix(4);
  const auto found = std::ranges::find_if(commands(), [&](const Command* command) {
    return command->style == Command::Style::drop_in && split(command->name, ' ').back() == program;
  });
  return found == commands().end() ? nullptr : *found;
}

[[noreturn]] void refuse_unknown_command(const Words& words) {
  std::vector<std::string_view> names;
  Words in_group;
  for (const Command* command : commands()) {
    const auto parts = split(command->name, ' ');
    names.push_back(parts.front());
    if (parts.front() == words.front()) in_group.emplace_back(parts.back());
  }
  if (in_group.empty())
    fail(bad_input("unknown command {}{}", in_quotes(words.front()), command_hint(words.front(), names)));
  if (asks_for_help(words)) show(general_help(words.front(), Style::of(stdout)));
  const std::vector<std::string_view> choices(in_group.begin(), in_group.end());
  fail(bad_input("'{}' must be followed by {}{}", words.front(), join_with_or(in_group),
                 words.size() > 1 ? suggestion(words[1], choices) : ""));
}

/// Takes the command's name off the front. With none, it is the first command.
const Command& take_command(Words& words) {
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (words.empty() || words.front().starts_with('-')) {
    if (asks_for_help(words)) show(general_help("", Style::of(stdout)));
    if (contains(words, "--version")) show(formatted("gpuscope {}\n", release()));
    return *commands().front();
  }
  for (const Command* command : commands()) {
    const auto parts = split(command->name, ' ');
    if (words.size() < parts.size() || !std::equal(parts.begin(), parts.end(), words.begin())) continue;
    words.erase(words.begin(), words.begin() + std::ssize(parts));
    return *command;
  }
  refuse_unknown_command(words);
}

bool fails_as_a_wrapper(const Command& command, const Words& words) {
  return command.style == Command::Style::runs_command ||
         (command.style == Command::Style::may_run_command && contains(words, "--"));
}

}  // namespace

std::span<const Command* const> commands() { return known_commands; }

void run(std::span<const Command* const> all_commands, Words words) {
  known_commands = all_commands;
  os::prepare_terminal();
  bool wraps = false;
  try {
    const Command* command = words.empty() ? nullptr : drop_in_named(words.front());
    if (!words.empty()) words.erase(words.begin());
    if (command == nullptr) command = &take_command(words);
    if (command->style != Command::Style::drop_in && asks_for_help(words))
      show(command_help(*command, Style::of(stdout)));
    wraps = fails_as_a_wrapper(*command, words);
    if (command->style != Command::Style::drop_in) complete_bare_color_option(words);
    const Arguments arguments = parse(*command, std::move(words));
    apply_color_option(arguments);
    report_driver_crash_with(wraps ? Exit::own_failure : Exit::cannot_ask);
    quit(command->run(arguments));
  } catch (const Failure& failure) {
    const int status = exit_status_for(failure.error.kind);
    warn(failure.error.message);
    if (status == Exit::cannot_ask) warn("run 'gpuscope doctor' to find the cause");
    quit(wraps ? Exit::own_failure : status);
  } catch (const std::exception& error) {
    warn(error.what());
    quit(wraps ? Exit::own_failure : Exit::bad_usage);
  }
}

}  // namespace gpuscope::cli
