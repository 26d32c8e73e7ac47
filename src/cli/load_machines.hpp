#pragma once

#include <gpuscope/system.hpp>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "output/readings.hpp"

// What the commands that look at GPUs share.
namespace gpuscope::cli {

inline constexpr Option selection_options[] = {
    {"-i,--gpu", "LIST", "only these GPUs: by index, cuda:N, UUID or its start, or PCI bus id", Option::Takes::many},
    {"--where", "CONDITION", "only GPUs that meet it, as in 'cc>=8.0, memory.free>=20GiB'", Option::Takes::many},
    {"--visible", "", "only what CUDA would show this process, in CUDA's order"},
};

inline constexpr Option source_options[] = {
    {"--from", "SOURCE",
     "a snapshot, an 'nvidia-smi -q -x' dump, a folder of them, - or a shipped machine such as h100; repeat it for a "
     "fleet",
     Option::Takes::many},
    {"--timeout", "DURATION", "give up on a driver that does not answer (default 10s; 0 waits for ever)"},
    {"--no-wake", "", "leave a sleeping laptop GPU asleep"},
};

inline constexpr Option format_options[] = {
    {"--json", "", "write JSON"},
    {"--csv", "", "write CSV"},
    {"--no-header", "", "leave out the headings of CSV, or of a table of fields"},
};
/// For a command whose answer is no table.
inline constexpr std::span<const Option> json_option(format_options, 1);

inline constexpr Option interval_option[] = {
    {"--interval", "DURATION", "time between samples (default 1s, at least 10ms)"}};
[[nodiscard]] std::chrono::nanoseconds interval_of(const Arguments& arguments);

enum class Format { text, json, csv };
[[nodiscard]] Format format_of(const Arguments& arguments);

/// What a command looks at on the live machine when --visible is not given.
enum class Scope { all, visible };
[[nodiscard]] Selection selection_of(const Arguments& arguments, Scope scope = Scope::all);
/// "name, memory.free", or several such words.
[[nodiscard]] std::vector<Column> parse_columns(std::span<const std::string> lists);
[[nodiscard]] std::vector<FieldId> ids_of(std::span<const Column> columns);

/// The live machine, or the one recording that --from names. It lives until the process ends.
[[nodiscard]] const System& system_of(const Arguments& arguments);

/// The machines that a command looks at.
struct Sight {
  std::vector<Machine> machines;
  bool fleet = false;       ///< Rows need a host
  bool unreadable = false;  ///< Some source could not be read, and was named on standard error

  [[nodiscard]] std::size_t gpu_count() const;
  /// The status of a command that lists: bad_usage after an unreadable source, `no` if no GPU was selected, and
  /// cannot_ask if none of the live machine's answers. It says why on standard error.
  [[nodiscard]] int listing_status() const;
};

/// Names each source that cannot be read on standard error, and ends the command if none can.
[[nodiscard]] Sight look_at_recordings(std::span<const std::string> sources, const Request& request);
/// Reads the request from the live machine or from every --from, with the user's selection in place of the request's.
/// Warnings go to standard error.
[[nodiscard]] Sight look(const Arguments& arguments, Request request, Scope scope = Scope::all);

/// Text for people, under a line that says where the data is from unless it is live and real.
void print_text(std::span<const Machine> machines, const std::string& text);
/// CSV has no room for that line, so it goes to standard error.
void print_csv(std::span<const Machine> machines, const std::string& csv);
/// Replaces the file that --output names, or else prints.
void write_output(const Arguments& arguments, const std::string& text);
/// As JSON, CSV or a table, with a host column for a fleet.
void print_readings(const Arguments& arguments, const Sight& sight, std::vector<Column> columns);

}  // namespace gpuscope::cli
