#include "base/text.hpp"
#include "cli/load_machines.hpp"
#include "features/snapshots/comparison.hpp"
#include "model/names.hpp"
#include "model/values.hpp"
#include "output/csv.hpp"

namespace gpuscope::cli {
namespace {

constexpr Option sensors_option{"--sensors", "", "also compare what changes all the time, such as temperature"};

std::string exactly(const Reading<Value>& reading) { return reading ? to_string(*reading) : ""; }

std::string differences_csv(std::span<const Difference> found, bool header) {
  using Cells = std::vector<std::string>;
  std::string text = header ? csv_line(Cells{"change", "gpu", "pci.bus_id", "field", "before", "after"}) : "";
  for (const auto& [kind, gpu, bus_id, what, before, after] : found) {
    text += csv_line(
        Cells{std::string(name_of(kind, difference_names)), gpu, bus_id, what, exactly(before), exactly(after)});
  }
  return text;
}

std::string change_in_words(const Difference& difference) {
  const auto& [kind, gpu, bus_id, what, before, after] = difference;
  if (kind == Difference::Kind::gone || kind == Difference::Kind::added) return exactly(before ? before : after);
  const auto id = find_field(what);
  // Rounding for people must not make two values look the same.
  const bool rounded = id && human(*id, *before) != human(*id, *after);
  return formatted("{} -> {}", rounded ? human(*id, *before) : exactly(before),
                   rounded ? human(*id, *after) : exactly(after));
}

// The same change on several GPUs is one row.
std::string differences_text(std::vector<Difference> found, bool same_host) {
  if (found.empty()) return "No differences.\n";
  // That two hosts have different cards is no news, so it takes one row and comes last.
  for (Difference& difference : found) {
    if (same_host || (difference.what != "uuid" && difference.what != "serial")) continue;
    difference.kind = Difference::Kind::swapped;
    difference.bus_id = difference.what;
    difference.before = "one host's";
    difference.after = "the other's";
  }
  if (!same_host) {
    std::ranges::stable_sort(found, {}, [](const Difference& one) { return one.kind == Difference::Kind::swapped; });
  }
  std::vector<std::pair<const Difference*, std::vector<std::string>>> rows;
  std::map<std::string, std::size_t> places;
  for (const Difference& difference : found) {
    const bool own_row = difference.kind == Difference::Kind::gone || difference.kind == Difference::Kind::added;
    const auto key = own_row ? std::to_string(rows.size()) : difference.what + '\n' + change_in_words(difference);
    const auto [place, is_new] = places.emplace(key, rows.size());
    if (is_new) rows.push_back({&difference, {}});
    rows[place->second].second.push_back(difference.gpu);
  }
  Table table({{"GPU"}, {"CHANGE"}, {"WHAT"}, {"", Table::Fit::wrap}});
  for (const auto& [difference, gpus] : rows) {
    const auto kind = difference->kind;
    const bool whole_card = kind != Difference::Kind::changed && kind != Difference::Kind::rose;
    const auto numbers = parse_range_list(join(gpus, ","));
    table.add({numbers.empty() || !std::ranges::is_sorted(numbers) ? join(gpus, ",") : to_range_list(numbers),
               {name_of(kind, difference_names), kind == Difference::Kind::changed ? Tone::plain : Tone::warning},
               whole_card ? difference->bus_id : difference->what,
               change_in_words(*difference)});
  }
  return table.render(Style::of(stdout));
}

int run_diff(const Arguments& arguments) {
  const Format format = format_of(arguments);
  const DiffOptions options{.sensors = arguments.has(sensors_option)};
  const auto side_named = [&](const std::string& name) {
    return name == "live" ? system_of(arguments)
                          : must(System::recorded(name)).with_timeout(options_of(arguments).timeout);
  };
  const System before = side_named(arguments.operands[0]);
  const System after = side_named(arguments.operands[1]);
  const Comparison comparison = must(compare_systems(before, after, selection_of(arguments), options));
  const auto& [sides, found] = comparison;
  std::string labels;
  for (const Machine& side : sides) {
    for (const auto& warning : side.warnings) warn(formatted("{}: {}", side.host, warning));
    const std::string label = provenance({&side, 1});
    if (format == Format::csv && !label.empty()) warn(label);
    const std::string live_label = (side.recording.empty() ? "This machine" : printable(side.host)) + ", now";
    labels += formatted("{}  {}\n", &side == sides.data() ? "Before:" : "After: ", label.empty() ? live_label : label);
  }
  switch (format) {
    case Format::json: print_json(comparison_json(comparison)); break;
    case Format::csv: print(differences_csv(found, !arguments.has(no_header_option))); break;
    case Format::text:
      print(formatted("{}\n{}", labels, differences_text(found, sides[0].host == sides[1].host)));
      break;
  }
  return found.empty() ? Exit::done : Exit::no;
}

constexpr Option diff_options[] = {sensors_option};

constexpr Example diff_examples[] = {
    {"monday.json live", "what has changed since a snapshot"},
    {"node1.xml node2.xml", "two dumps of 'nvidia-smi -q -x'"},
};

}  // namespace

extern const Command diff_command{
    .name = "diff",
    .operands = "A B",
    .summary = "what changed between two machines or moments",
    .description =
        "Compares two recordings or hosts; either may be 'live'. It pairs GPUs by UUID and then by bus id, and shows "
        "cards that have gone or were swapped, versions, settings, and error counters that rose. It compares what both "
        "sides have, at the coarser precision, and exits with 1 if they differ.",
    .options = {diff_options, selection_options, driver_options, format_options},
    .examples = diff_examples,
    .run = run_diff};

}  // namespace gpuscope::cli
