#include "features/compatibility/check_text.hpp"

#include <map>
#include <numeric>

#include "base/text.hpp"

namespace gpuscope {
namespace {

constexpr std::size_t files_on_a_screen = 6;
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
                                         {Verdict::unknown, Tone::faint, "is unknown", "are unknown"},
                                         {Verdict::runs, Tone::good, "runs", "run"}};

const VerdictLook* look_of(Verdict verdict) { return std::ranges::find(verdict_looks, verdict, &VerdictLook::verdict); }

Table::Cell verdict_cell(Verdict verdict) { return {to_string(verdict), look_of(verdict)->tone}; }

/// "1 file fails, 20 run"
std::string tally_of(std::span<const Judgement> files) {
  std::vector<std::string> parts;
  for (const VerdictLook& look : verdict_looks) {
    const auto count = static_cast<std::size_t>(std::ranges::count(files, look.verdict, &Judgement::verdict));
    if (count == 0) continue;
    parts.push_back(formatted("{} {}", parts.empty() ? counted(count, "file") : std::to_string(count),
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

std::string files_section(const CheckReport& report, const PlatformCheck& checked, std::size_t room,
                          const Style& style) {
  constexpr std::size_t indent = 11;
  std::vector<std::size_t> order(checked.files.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t file) { return std::pair(look_of(checked.files[file].verdict), file); });
  const bool is_summary = order.size() > room;
  if (is_summary) {
    std::erase_if(order, [&](std::size_t file) { return checked.files[file].verdict == Verdict::runs; });
    order.resize(std::min(order.size(), room));
  }
  if (order.empty()) return "";

  const auto& cuda = checked.platform.cuda;
  const std::string title =
      formatted("On {}{}", Target{checked.platform.capability}.name(), cuda ? ", CUDA " + cuda->text() : "");
  std::string text = formatted("\n{}\n", style.paint(title, Tone::strong));
  const auto warning = [&](const std::string& words) {
    if (!words.empty()) text += std::string(indent, ' ') + wrapped(printable(words), indent, style.width) + '\n';
  };
  for (const std::size_t file : order) {
    const Judgement& judgement = checked.files[file];
    text += formatted("  {}  {}\n",
                      style.paint(formatted("{:7}", to_string(judgement.verdict)), look_of(judgement.verdict)->tone),
                      path_within(report.files[file].path, std::max(style.width, indent) - indent));
    warning(judgement.reason);
    if (!is_summary) warning(judgement.note);
  }
  if (is_summary)
    text += formatted("  and {}; --all lists them\n", counted(checked.files.size() - order.size(), "more file"));
  return text;
}

std::string advice_section(const CheckReport& report, bool all, const Style& style) {
  std::vector<std::string> fixes;
  std::vector<std::string> notes;
  for (const GpuCheck& checked : report.gpus) {
    if (checked.whole.verdict == report.verdict || checked.whole.verdict == Verdict::unknown)
      add_once(fixes, checked.whole.fix);
    if (report.files.size() == 1) add_once(notes, checked.whole.note);
  }
  for (const PlatformCheck& checked : report.platforms) {
    for (const Judgement& file : checked.files) {
      if (file.verdict == report.verdict) add_once(fixes, file.fix);
    }
    if (!checked.platform.cuda)
      add_once(notes, "the driver is assumed to be new enough; --cuda VERSION says which it is");
  }
  // Of "rebuild with X" and "rebuild with X, using CUDA Y", the second says it all.
  std::erase_if(fixes, [others = fixes](const std::string& fix) {
    return std::ranges::any_of(others, [&](const std::string& other) { return other.starts_with(fix + ','); });
  });
  if (!all) fixes.resize(std::min(fixes.size(), fixes_on_a_screen));

  Table table({{}, {"", Table::Fit::wrap}});
  // What runs needs no fixing, only spares its users the wait.
  for (const std::string& fix : fixes)
    table.add({{report.verdict == Verdict::jit ? "Faster:" : "Fix:", Tone::strong}, fix});
  for (const std::string& note : notes) table.add({{"Note:", Tone::faint}, note});
  return table.empty() ? "" : '\n' + table.render(style);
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
  const bool many_files = report.files.size() > 1;
  GpuTable table(subject, {{"VERDICT"}, {"REASON", Table::Fit::wrap}});
  for (const GpuCheck& checked : report.gpus) {
    std::string reason = checked.whole.reason;
    if (many_files && checked.platform &&
        reason.starts_with(judge(report.files, report.platforms[*checked.platform].platform).reason)) {
      reason.replace(0, checked.files->reason.size(), tally_of(report.platforms[*checked.platform].files));
    }
    table.add(checked.host, checked.gpu, {verdict_cell(checked.whole.verdict), reason});
  }
  std::string text = table.render(style);
  for (const PlatformCheck& checked : report.platforms) {
    const std::size_t room = all ? SIZE_MAX : std::max<std::size_t>(files_on_a_screen / report.platforms.size(), 2);
    if (many_files) text += files_section(report, checked, room, style);
  }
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
    text += style.paint(printable(file.path), Tone::strong) + '\n' +
            (table.empty() ? "  no GPU code\n" : table.render(style));
    with_code += table.empty() ? 0 : 1;
  }
  if (inspection.files.size() == 1 && inspection.files_seen == 1) return text;
  return formatted("{}{}GPU code in {} of {}\n", text, text.empty() ? "" : "\n", with_code,
                   counted(inspection.files_seen, "file"));
}

}  // namespace gpuscope
