#pragma once

#include "cli/command.hpp"
#include "output/style.hpp"

namespace gpuscope::cli {

inline constexpr std::string_view tagline =
    "Which NVIDIA GPUs you have, what runs on them, which to use, and how they are doing";

inline constexpr std::pair<int, std::string_view> exit_meanings[] = {
    {Exit::done, "done, or yes"},
    {Exit::no, "no: a check fails, no GPU matches, or a fault or difference was found"},
    {Exit::bad_usage, "bad usage or unreadable input"},
    {Exit::cannot_ask, "cannot ask: no driver, no GPU, or the driver failed or timed out"},
    {Exit::cannot_tell, "cannot tell: there is no GPU code to judge, or health is unknown"}};

/// "-i, --gpu LIST"
[[nodiscard]] std::string option_usage(const Option& option);
/// The commands whose names start with `group`; all of them if it is empty.
[[nodiscard]] std::string general_help(std::string_view group, const Style& style);
[[nodiscard]] std::string command_help(const Command& command, const Style& style);

}  // namespace gpuscope::cli
