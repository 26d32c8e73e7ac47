#include "features/compatibility/report/text.hpp"

#include <map>
#include <set>

#include "base/text.hpp"
#include "features/compatibility/steps.hpp"
#include "features/compatibility/verdict/conditions.hpp"
#include "software/remedy_text.hpp"

namespace gpuscope {
namespace {

constexpr std::size_t rows_on_a_screen = 5;
constexpr std::size_t fixes_on_a_screen = 3;

struct VerdictLook {
  Verdict verdict;
  Tone tone;
  std::string_view one;
  std::string_view many;
};

/// In the order in which they deserve attention.
constexpr VerdictLook verdict_looks[] = {{Verdict::fails, Tone::bad, "fails", "fail"},
                                         {Verdict::jit, Tone::warning, "runs after JIT", "run after JIT"},
                                         {Verdict::runs, Tone::good, "runs", "run"},
                                         {Verdict::unknown, Tone::faint, "is unknown", "are unknown"}};

const VerdictLook* look_of(Verdict verdict) { return std::ranges::find(verdict_looks, verdict, &VerdictLook::verdict); }

Table::Cell verdict_cell(Verdict verdict) { return {to_string(verdict), look_of(verdict)->tone}; }

/// A package, or a file that belongs to none.
struct ReportRow {
  std::string label;
  const Judgement* judgement;
  bool is_package = false;
  bool needs_attention = false;
  bool is_nvidia_library = false;
  bool import_failed = false;

  [[nodiscard]] Verdict verdict() const { return judgement->verdict; }
};

/// Those that deserve attention first.
std::vector<ReportRow> rows_of(const CheckReport& report, const PlatformCheck& checked) {
  std::vector<ReportRow> rows;
  for (const auto& [package, judgement, imported] : checked.packages) {
    // An unknown package with a fix could not be read, or may not run.
    const bool is_doubtful = judgement.verdict == Verdict::unknown && !judgement.remedies.empty();
    rows.push_back({package->label(), &judgement, true, judgement.verdict > Verdict::runs || is_doubtful,
                    package->is_nvidia_library, imported == false});
  }
  for (std::size_t index = 0; index < report.files.size(); ++index) {
    const CodeFile& file = report.files[index];
    const Judgement& judgement = checked.files[index];
    if (file.package) continue;
    const bool is_doubtful = file.use != Use::unused && (!file.problem.empty() || !judgement.remedies.empty());
    rows.push_back({file.path, &judgement, false, judgement.verdict > Verdict::runs || is_doubtful});
  }
  std::ranges::stable_sort(rows, {}, [](const ReportRow& row) {
    return std::tuple(!row.needs_attention, look_of(row.verdict()), row.is_nvidia_library);
  });
  return rows;
}

/// "3 packages" or "3 more files". Of both kinds together, only "3" or "3 more".
std::string count_of(std::size_t count, std::span<const ReportRow> rows, std::string_view more = "") {
  const auto packages = static_cast<std::size_t>(std::ranges::count_if(rows, &ReportRow::is_package));
  if (packages != 0 && packages != rows.size()) return std::string(trim(formatted("{} {}", count, more)));
  return counted(count, formatted("{}{}", more, packages == 0 ? "file" : "package"));
}

/// "1 file fails, 20 run"
std::string tally_of(std::span<const ReportRow> rows) {
  std::vector<std::string> parts;
  for (const VerdictLook& look : verdict_looks) {
    const auto count = static_cast<std::size_t>(std::ranges::count(rows, look.verdict, &ReportRow::verdict));
    if (count == 0) continue;
    parts.push_back(formatted("{} {}", parts.empty() ? count_of(count, rows) : std::to_string(count),
                              count == 1 ? look.one : look.many));
  }
  return join(parts, ", ");
}

/// A path's end tells most, so it is the start that gives way.
std::string path_within(const std::string& path, std::size_t width) {
  std::string text = printable(path);
  for (std::size_t slash = 0; display_width(text) > width && (slash = text.find('/', 5)) != std::string::npos;) {
    text.replace(0, slash, "…");
  }
  return text;
}

void add_once(std::vector<std::string>& texts, const std::string& text) {
  if (!text.empty() && std::ranges::count(texts, text) == 0) texts.push_back(text);
}

/// "On L4 (sm_89), CUDA 12.2"
std::string title_of(const CheckReport& report, std::size_t platform) {
  std::vector<std::string> names;
  for (const GpuCheck& checked : report.gpus) {
    if (checked.platform == platform) add_once(names, name_with_target(checked.gpu));
  }
  const Platform& judged = report.platforms[platform].platform;
  return formatted("On {}{}", names.size() == 1 ? printable(names.front()) : Target{judged.capability}.name(),
                   judged.cuda ? ", CUDA " + judged.cuda->text() : "");
}

/// So that a good verdict says which packages it does not cover.
std::string unknown_among(std::span<const ReportRow> rows) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> names;
  for (const ReportRow& row : rows) {
    if (row.is_package && row.verdict() == Verdict::unknown) names.push_back(printable(row.label));
  }
  if (names.empty()) return "";
  const std::size_t count = names.size();
  names.resize(std::min(count, most_named));
  return formatted(" (unknown: {}{})", join(names, ", "), count > most_named ? ", ..." : "");
}

/// With more rows than there is room for, those that need attention, or else the first few.
std::string rows_section(std::span<const ReportRow> rows, const std::string& title, std::size_t room,
                         const Style& style) {
  constexpr std::size_t indent = 11;
  const bool is_summary = rows.size() > room;
  const auto urgent = static_cast<std::size_t>(std::ranges::count_if(rows, &ReportRow::needs_attention));
  const std::size_t shown = is_summary && urgent > 0 ? std::min(urgent, room) : std::min(rows.size(), room);

  std::string text = formatted("\n{}\n", style.paint(title, Tone::strong));
  const auto explain = [&](const std::string& words) {
    if (!words.empty()) text += std::string(indent, ' ') + wrapped(printable(words), indent, style.width) + '\n';
  };
  for (const ReportRow& row : rows.first(shown)) {
    text +=
        formatted("  {}  {}\n", style.paint(formatted("{:7}", to_string(row.verdict())), look_of(row.verdict())->tone),
                  path_within(row.label, std::max(style.width, indent) - indent));
    if (!is_summary || row.verdict() != Verdict::runs) explain(row.judgement->reason);
    if (!is_summary || row.import_failed) explain(row.judgement->note);
  }
  if (is_summary) {
    const auto rest = rows.subspan(shown);
    const std::string line =
        formatted("and {}{}; --all lists them", count_of(rest.size(), rest, "more "), unknown_among(rest));
    text += formatted("  {}\n", wrapped(line, 2, style.width));
  }
  return text;
}

/// With --all, a package's further problems, since its row has only the first.
std::string problems_section(const CheckReport& report, const Style& style) {
  Table table({{}, {"", Table::Fit::wrap}}, 2);
  std::set<std::string> seen;
  for (const PlatformCheck& checked : report.platforms) {
    for (const Problem& problem : checked.problems) {
      const std::string words = problem.package.empty() ? problem.message : problem.package + ": " + problem.message;
      if (seen.insert(words).second) table.add({{to_string(problem.kind), Tone::bad}, words});
    }
  }
  return table.empty() ? "" : formatted("\n{}\n{}", style.paint("Problems", Tone::strong), table.render(style));
}

/// Whether `fix` is all of `other` and more: it has further alternatives, or also names the toolkit to build with.
bool says_more(std::span<const Remedy> fix, std::span<const Remedy> other) {
  if (fix.size() < other.size() || std::ranges::equal(fix, other)) return false;
  return std::ranges::equal(fix.first(other.size()), other, [](Remedy remedy, const Remedy& plainer) {
    if (plainer.action == Remedy::Action::build_for_gpu && !plainer.min_cuda && !plainer.max_cuda) {
      remedy.min_cuda.reset();
      remedy.max_cuda.reset();
    }
    return remedy == plainer;
  });
}

std::string advice_section(const CheckReport& report, bool all, const Style& style) {
  std::vector<const Judgement*> to_fix;
  const auto add_fix = [&](const Judgement& judgement) {
    const auto has_same_fix = [&](const Judgement* other) { return other->remedies == judgement.remedies; };
    if (!judgement.remedies.empty() && std::ranges::none_of(to_fix, has_same_fix)) to_fix.push_back(&judgement);
  };
  std::vector<std::string> notes;
  for (const GpuCheck& checked : report.gpus) {
    if (checked.whole.verdict == report.verdict || checked.whole.verdict == Verdict::unknown) {
      add_fix(checked.whole);
    }
  }
  for (const PlatformCheck& checked : report.platforms) {
    const std::vector<ReportRow> rows = rows_of(report, checked);
    if (rows.size() == 1) add_once(notes, checked.whole.note);
    for (const PackageJudgement& judged : checked.packages) {
      const Package& package = *judged.package;
      const bool is_in_reason = !conditions_text(checked.whole.verdict, {&judged, 1}).empty();
      if (!package.advice.empty() && !is_in_reason)
        add_once(notes, formatted("{}: {}", package.label(), package.advice));
    }
    for (const ReportRow& row : rows) {
      // Another build of a package brings other builds of NVIDIA's libraries, and a driver fixes them all at once.
      const bool follows_from_first = !to_fix.empty() && row.is_nvidia_library && !all;
      if (row.verdict() == report.verdict && !follows_from_first) add_fix(*row.judgement);
    }
    if (!checked.platform.cuda) {
      add_once(notes, "the driver is assumed to be new enough; --cuda or --driver says which it is");
    }
  }
  for (const std::string& note : report.notes) add_once(notes, note);
  std::vector<std::string> fixes;
  std::set<std::string> commands;
  for (const Judgement* judgement : to_fix) {
    const auto covers_it = [&](const Judgement* other) { return says_more(other->remedies, judgement->remedies); };
    if (std::ranges::any_of(to_fix, covers_it)) continue;
    // Several packages or files may lead to one command, under other words or with other alternatives.
    const auto command = command_of(judgement->remedies.front());
    if (!command || commands.insert(to_string(*command)).second) add_once(fixes, judgement->fix);
  }
  if (!all) fixes.resize(std::min(fixes.size(), fixes_on_a_screen));

  Table table({{}, {"", Table::Fit::wrap}});
  // What runs needs no fixing, only spares its users the wait.
  for (const std::string& fix : fixes)
    table.add({{report.verdict == Verdict::jit ? "Faster:" : "Fix:", Tone::strong}, fix});
  for (const std::string& note : notes) table.add({{"Note:", Tone::faint}, note});
  return table.empty() ? "" : '\n' + table.render(style);
}

/// Where the rows are listed below, their tally stands for the reason of the files.
std::string reason_beside(std::span<const ReportRow> rows, const GpuCheck& checked,
                          std::span<const PackageJudgement> packages) {
  if (rows.size() <= 1) return checked.whole.reason;
  // The reason may lie with none of them, as with a driver that is older than the GPU.
  const bool rows_explain = checked.files->verdict == Verdict::unknown
                                ? checked.files->cause == Cause::unreadable_file && rows.front().is_package
                                : checked.files->verdict != Verdict::fails || rows.front().verdict() == Verdict::fails;
  std::vector<std::string> reasons;
  for (const Judgement* step : deciding_steps(checked)) {
    reasons.push_back(rows_explain && step == &*checked.files
                          ? tally_of(rows) + conditions_text(step->verdict, packages)
                          : step->reason);
  }
  return join(reasons, "; ");
}

void add_image_rows(Table& table, std::span<const ContainerGroup> containers, std::string_view prefix) {
  constexpr std::string_view titles[] = {"machine code", "PTX", "LTO input"};
  std::map<std::string, std::vector<std::string>> rows;
  std::vector<std::string> order;
  for (const auto& [image, count] : count_images(containers)) {
    const std::string title = formatted("{}{}{}", prefix, titles[static_cast<int>(image.kind)],
                                        image.ptx_isa ? " " + image.ptx_isa->text() : "");
    add_once(order, title);
    rows[title].push_back(count == 1 ? image.target.name() : formatted("{}×{}", image.target.name(), count));
  }
  for (const std::string& title : order) table.add({{formatted("{:12}", title), Tone::faint}, join(rows[title], ", ")});
}

}  // namespace

std::string check_text(const CheckReport& report, Subject subject, bool all, const Style& style) {
  std::vector<std::vector<ReportRow>> rows;
  rows.reserve(report.platforms.size());
  for (const PlatformCheck& checked : report.platforms) rows.push_back(rows_of(report, checked));

  GpuTable table(subject, {{"VERDICT"}, {"REASON", Table::Fit::wrap}});
  for (const GpuCheck& checked : report.gpus) {
    const std::string reason =
        checked.platform ? reason_beside(rows[*checked.platform], checked, report.platforms[*checked.platform].packages)
                         : checked.whole.reason;
    table.add(checked.host, checked.gpu, {verdict_cell(checked.whole.verdict), reason});
  }
  std::string text = table.render(style);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const std::size_t room = all ? SIZE_MAX : std::max<std::size_t>(rows_on_a_screen / rows.size(), 2);
    if (rows[index].size() > 1) text += rows_section(rows[index], title_of(report, index), room, style);
  }
  if (all) text += problems_section(report, style);
  return text + advice_section(report, all, style);
}

std::string inspection_text(const Inspection& inspection, const Style& style) {
  std::string text;
  std::size_t with_code = 0;
  for (const CodeFile& file : inspection.files) {
    if (!file.problem.empty()) continue;
    Table table({{}, {"", Table::Fit::wrap}}, 2);
    add_image_rows(table, file.containers, "");
    add_image_rows(table, file.relinkable, "relinkable ");
    text += style.paint(printable(file.path), Tone::strong) + '\n';
    if (table.empty()) text += "  no GPU code\n";
    with_code += table.empty() ? 0 : 1;
    if (file.toolkit)
      table.add({{formatted("{:12}", "toolkit"), Tone::faint}, formatted("CUDA {} or newer", file.toolkit->text())});
    if (!file.needs.empty()) table.add({{formatted("{:12}", "needs"), Tone::faint}, join(file.needs, ", ")});
    if (!table.empty()) text += table.render(style);
  }
  if (inspection.files.size() == 1 && inspection.files_seen == 1) return text;
  return formatted("{}{}GPU code in {} of {}\n", text, text.empty() ? "" : "\n", with_code,
                   counted(inspection.files_seen, "file"));
}

}  // namespace gpuscope
