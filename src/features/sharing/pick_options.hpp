#pragma once

#include <gpuscope/reserve.hpp>

#include "cli/command.hpp"

// What pick and run share.
namespace gpuscope::cli {

inline constexpr Option wish_options[] = {
    {"-n,--count", "COUNT", "how many GPUs (default 1)"},
    {"--min-free", "SIZE", "short for --where 'memory.free>=SIZE'"},
    {"--min-cc", "X.Y", "short for --where 'cc>=X.Y'"},
    {"--for", "PATH", "only GPUs that can run this program, library, wheel or folder", Option::Takes::many},
    {"--share", "", "a GPU that is in use will do, unless it is reserved"},
    {"--ids", "uuid|index", "name the GPUs by UUID (the default), or by number in bus order"},
    {"--wait", "DURATION", "wait until enough are free, for ever or for this long", Option::Takes::optional_value},
};

[[nodiscard]] Wish wish_of(const Arguments& arguments);
/// It says on standard error what is being waited for.
[[nodiscard]] Patience patience_of(const Arguments& arguments);

/// Warns of what the user should know about the chosen GPUs.
void remark_on(const Choice& choice);
/// Ends the command. A shortage is told a line for each GPU, and ends with this status.
[[noreturn]] void refuse(const Error& error, Exit shortage_status);

}  // namespace gpuscope::cli
