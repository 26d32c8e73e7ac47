#pragma once

#include <array>
#include <chrono>
#include <gpuscope/result.hpp>
#include <map>
#include <optional>
#include <span>
#include <vector>

// A command is data: parsing, help, the manual page and completions all derive from it.
namespace gpuscope::cli {

enum Exit { done = 0, no = 1, bad_usage = 2, cannot_ask = 3, cannot_tell = 4, own_failure = 125 };

struct Option {
  enum class Takes { one, many, optional_value };
  std::string_view names;  ///< "-i,--gpu"
  std::string_view value;  ///< What the help calls its value; empty for a flag
  std::string_view help;
  Takes takes = Takes::one;

  [[nodiscard]] constexpr std::string_view long_name() const { return names.substr(names.find("--")); }
  /// The same option, in the words of one command.
  [[nodiscard]] constexpr Option with_help(std::string_view words) const { return {names, value, words, takes}; }
  /// Two commands may give one name to different options, which then call their values differently.
  [[nodiscard]] constexpr std::pair<std::string_view, std::string_view> key() const { return {long_name(), value}; }
};

struct Example {
  std::string_view arguments;
  std::string_view purpose;
};

/// What the user typed. The typed getters throw a Failure that names the option.
struct Arguments {
  std::vector<std::string> operands;
  std::vector<std::string> command;                                                           ///< What follows --
  std::map<std::pair<std::string_view, std::string_view>, std::vector<std::string>> options;  ///< By Option::key

  [[nodiscard]] bool has(const Option& option) const { return options.contains(option.key()); }
  [[nodiscard]] std::span<const std::string> values(const Option& option) const;
  /// Empty for a flag, or for an optional value that was left out.
  [[nodiscard]] std::optional<std::string> value(const Option& option) const;
  [[nodiscard]] std::optional<std::int64_t> integer(const Option& option, std::int64_t least, std::int64_t most) const;
  [[nodiscard]] std::optional<std::int64_t> size(const Option& option) const;
  [[nodiscard]] std::optional<std::chrono::nanoseconds> duration(const Option& option) const;
  /// Which of the words was given, in any case.
  [[nodiscard]] std::optional<std::size_t> choice(const Option& option, std::span<const std::string_view> words) const;
};

/// The same for a word of a list or an operand. `what` names it in the Failure.
[[nodiscard]] std::size_t choose(std::string_view what, std::string_view typed,
                                 std::span<const std::string_view> words);

/// A group of one, for Command::options.
[[nodiscard]] constexpr std::span<const Option> only(const Option& option) { return {&option, 1}; }

struct Command {
  enum class Style {
    plain,
    runs_command,     ///< Needs `-- COMMAND`, and exits with own_failure when it fails itself
    may_run_command,  ///< The same when a command is given
    drop_in,          ///< Parses `operands` itself, and also answers to a link of its last name
  };
  std::string_view name;      ///< One word or two, as in "plan fft"
  std::string_view operands;  ///< As the usage line shows them. With "...", any number; in brackets, optional
  std::string_view summary;
  std::string_view description;
  std::array<std::span<const Option>, 6> options;
  std::span<const Example> examples;
  int (*run)(const Arguments& arguments);
  Style style = Style::plain;

  [[nodiscard]] std::vector<Option> all_options() const;
};

/// In the order in which help lists them.
[[nodiscard]] std::span<const Command* const> commands();

/// Ends the command: the message goes to standard error, and the kind decides the exit status.
struct Failure {
  Error error;
};

template <class T>
T must(Result<T> result) {
  if (!result) throw Failure{std::move(result.error())};
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

[[noreturn]] inline void fail(const tl::unexpected<Error>& error) { throw Failure{error.value()}; }

[[nodiscard]] int exit_status_for(ErrorKind kind);

}  // namespace gpuscope::cli
