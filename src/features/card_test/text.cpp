#include "features/card_test/text.hpp"

#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "base/units.hpp"
#include "features/card_test/judge/judge.hpp"
#include "features/card_test/judge/sensors.hpp"
#include "features/card_test/measure/results.hpp"
#include "features/card_test/tests.hpp"
#include "output/readings.hpp"

namespace gpuscope::card_test {
namespace {

Table::Cell verdict_cell(TestVerdict verdict) { return {name_of(verdict), tone_of(verdict)}; }

std::vector<std::string> lines_of(const TestResult& test) {
  const TestKind* kind = find_test_kind(test.id);
  const bool has_speeds = kind != nullptr && kind->expect != nullptr && !test.figures.empty();
  std::vector<std::string> lines;
  if (!has_speeds || test.verdict != TestVerdict::pass) lines.push_back(test.reason);
  if (has_speeds) std::ranges::transform(test.figures, std::back_inserter(lines), describe_figure);
  std::ranges::move(wrong_words(test), std::back_inserter(lines));
  return lines;
}

/// From zero to the highest value, so that a steady card gives a flat line and not magnified noise.
std::string sparkline(const std::vector<double>& values, std::size_t most_columns) {
  constexpr std::string_view bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::size_t columns = std::min(values.size(), most_columns);
  const double top = std::max(std::ranges::max(values), 1e-9);
  std::string line;
  for (std::size_t column = 0; column < columns; ++column) {
    const std::size_t first = column * values.size() / columns;
    const auto part = std::span(values).subspan(first, (column + 1) * values.size() / columns - first);
    const double mean = std::accumulate(part.begin(), part.end(), 0.0) / static_cast<double>(part.size());
    line += bars[static_cast<std::size_t>(std::clamp(std::round(8 * mean / top) - 1, 0.0, 7.0))];
  }
  return line;
}

std::string load_plot(const GpuTestReport& gpu, const Style& style) {
  struct Row {
    std::string_view name;
    Sensor sensor;
    std::string_view unit;
  };
  constexpr Row rows[] = {{"speed", &TestSample::speed, "TFLOP/s"},
                          {"power", &TestSample::power, "W"},
                          {"clock", &TestSample::clock_mhz, "MHz"},
                          {"temperature", &TestSample::temperature, "°C"}};
  const TestResult* test = find_test(gpu, sustained_id);
  if (test == nullptr) return "";
  Table table({{}, {}, {}}, 2);
  for (const auto& [name, sensor, unit] : rows) {
    const std::vector<double> values = values_of(under_load(*test), sensor);
    if (values.empty()) continue;
    const auto [least, most] = std::ranges::minmax(values);
    table.add({name, sparkline(values, std::clamp<std::size_t>(style.width, 50, 90) - 40),
               formatted("{:.0f} to {:.0f} {}", least, most, unit)});
  }
  if (table.empty()) return "";
  return formatted("\n  {} under load for {:.0f} s:\n{}", gpu.before.label(), test->seconds, table.render(style));
}

/// What a vendor or a provider needs to find the card.
std::string identity_of(const Gpu& gpu, const std::string& host) {
  constexpr std::pair<FieldId, std::string_view> marks[] = {{field("uuid"), ""},
                                                            {field("pci.bus_id"), "bus "},
                                                            {field("serial"), "serial "},
                                                            {field("driver_version"), "driver "}};
  std::vector<std::string> parts;
  for (const auto& [id, title] : marks) {
    if (const auto reading = gpu.reading(id)) parts.push_back(formatted("{}{}", title, to_string(*reading)));
  }
  if (!host.empty()) parts.push_back("host " + host);
  return printable(join(parts, ", "));
}

/// The tests with at least this verdict.
std::string tests_table(const GpuTestReport& gpu, TestVerdict lightest, const Style& style) {
  Table table({{}, {}, {"", Table::Fit::wrap}}, 2);
  const auto add = [&](const TestResult& test) {
    if (test.verdict < lightest) return;
    const std::vector<std::string> lines = lines_of(test);
    table.add({test.id, verdict_cell(test.verdict), lines.front()});
    for (const std::string& line : std::span(lines).subspan(1)) table.add({"", "", line});
  };
  for (const TestResult& test : gpu.tests) add(test);
  add(gpu.health);
  return table.render(style);
}

std::string gpu_heading(const GpuTestReport& gpu, const std::string& host, const Style& style) {
  const std::string title = formatted("{}, {}", gpu.before.label(), printable(short_name(gpu.before, false)));
  const std::string identity = gpu.verdict >= TestVerdict::slow
                                   ? formatted("  {}\n", wrapped(identity_of(gpu.before, host), 2, style.width))
                                   : "";
  return formatted("{}: {}\n{}", style.paint(title, Tone::strong),
                   style.paint(name_of(gpu.verdict), tone_of(gpu.verdict)), identity);
}

/// The one speed that stands for a test in the table of several GPUs.
double typical_speed(const TestResult& test) {
  // Of arithmetic, the last format is the one that most programs use.
  if (test.id == "arithmetic-speed") return test.figures.back().measured;
  if (test.id != peer_copy_id) return *test.measured;
  std::vector<double> speeds(test.figures.size());
  std::ranges::transform(test.figures, speeds.begin(), &TestFigure::measured);
  return median(speeds);
}

Table::Cell overview_cell(const TestResult& test) {
  if (!test.unit.ends_with("/s")) return verdict_cell(test.verdict);
  if (test.verdict == TestVerdict::slow) return {"slow " + rounded(typical_speed(test)), Tone::warning};
  return test.verdict == TestVerdict::pass ? Table::Cell(rounded(typical_speed(test))) : verdict_cell(test.verdict);
}

bool fails_health(const GpuTestReport& gpu) { return gpu.health.verdict == TestVerdict::fail; }

std::string overview(const CardTestReport& report, const Style& style) {
  std::vector<std::string_view> ids;
  std::vector<Table::Heading> headings{{"GPU"}, {"NAME", Table::Fit::cut}, {"VERDICT"}};
  for (const TestKind& kind : test_kinds()) {
    const auto has_run = [&](const GpuTestReport& gpu) {
      const TestResult* test = find_test(gpu, kind.id);
      return test != nullptr && test->verdict != TestVerdict::skipped;
    };
    if (std::ranges::none_of(report.gpus, has_run)) continue;
    ids.push_back(kind.id);
    headings.push_back({std::string(kind.heading), Table::Fit::right});
  }
  const bool with_health = std::ranges::any_of(report.gpus, fails_health);
  if (with_health) headings.push_back({"HEALTH"});
  Table table(std::move(headings));
  for (const GpuTestReport& gpu : report.gpus) {
    std::vector<Table::Cell> row{gpu.before.label().substr(4), short_name(gpu.before, false),
                                 verdict_cell(gpu.verdict)};
    for (const std::string_view id : ids) {
      const TestResult* test = find_test(gpu, id);
      row.push_back(test != nullptr && gpu.after ? overview_cell(*test) : "-");
    }
    if (with_health) row.push_back(gpu.after ? verdict_cell(gpu.health.verdict) : "-");
    table.add(std::move(row));
  }
  return table.render(style);
}

/// Lines such as "GPU 1, GPU 2: text", one for each text.
class GpuNotes {
 public:
  void add(const Gpu& gpu, const std::string& text) {
    auto found = std::ranges::find(rows_, text, &Row::text);
    if (found == rows_.end()) found = rows_.insert(found, {text, {}});
    found->gpus.push_back(gpu.get<"index">() ? gpu.label() : gpu.get<"pci.bus_id">().value_or("a card"));
  }

  [[nodiscard]] std::string render(std::string_view title, const Style& style) const {
    if (rows_.empty()) return "";
    std::string lines = formatted("{}\n", style.paint(title, Tone::strong));
    for (const auto& [text, gpus] : rows_) {
      lines += formatted("  {}\n", wrapped(printable(formatted("{}: {}", join(gpus, ", "), text)), 4, style.width));
    }
    return lines;
  }

 private:
  struct Row {
    std::string text;
    std::vector<std::string> gpus;
  };
  std::vector<Row> rows_;
};

/// One that was chosen and then left alone has a row and a section of its own.
bool has_row(const CardTestReport& report, const Gpu& gpu) {
  return gpu.get<"index">() &&
         std::ranges::any_of(report.gpus, [&](const GpuTestReport& row) { return row.before.label() == gpu.label(); });
}

std::string left_out_section(const CardTestReport& report, const Style& style) {
  GpuNotes notes;
  for (const auto& [gpu, reason] : report.left_out) {
    if (!has_row(report, gpu)) notes.add(gpu, reason);
  }
  return notes.render("Left out", style);
}

/// What the table of several GPUs would hide behind a pass.
std::string caveats_section(const CardTestReport& report, const Style& style) {
  GpuNotes notes;
  for (const GpuTestReport& gpu : report.gpus) {
    for (const TestResult& test : gpu.tests) {
      if (!test.not_tested.empty()) notes.add(gpu.before, "not tested: " + join(test.not_tested, ", "));
    }
    if (gpu.health.verdict == TestVerdict::pass && gpu.after && gpu.after->health() == Health::warning) {
      notes.add(gpu.before, formatted("health warning ({}); see 'gpuscope doctor'",
                                      gpu.after->get<"health.findings">().value_or("")));
    }
  }
  return notes.render("Notes", style);
}

std::string fixes_section(const CardTestReport& report, const Style& style) {
  GpuNotes notes;
  for (const GpuTestReport& gpu : report.gpus) {
    for (const TestProblem& error : gpu.errors) notes.add(gpu.before, error.fix);
  }
  return notes.render("Fixes", style);
}

std::string problem_section(const TestProblem& problem, const Style& style) {
  std::string text = formatted("{}: {}\n  {}\n", style.paint(printable(problem.id), Tone::strong),
                               style.paint(name_of(problem.verdict), tone_of(problem.verdict)),
                               wrapped(printable(problem.message), 2, style.width));
  if (!problem.fix.empty()) text += formatted("  Fix: {}\n", wrapped(printable(problem.fix), 7, style.width));
  return text;
}

/// Only a wrong result inside the card is evidence against the card alone.
std::string_view advice_on_wrong_data(const CardTestReport& report) {
  bool in_a_copy = false;
  for (const GpuTestReport& gpu : report.gpus) {
    for (const TestResult& test : gpu.tests) {
      if (test.faults.empty()) continue;
      if (!test.id.ends_with("-copy")) {
        return "\nA card that gives wrong results is faulty: take it out of service, and RMA it.";
      }
      in_a_copy = true;
    }
  }
  if (!in_a_copy) return "";
  return "\nOnly copies went wrong, so the fault may be in a card, in its link, or in the host's memory or IOMMU."
         "\nTake the GPU out of service, and test it again in another slot or machine.";
}

std::string conclusion(const CardTestReport& report, const Style& style) {
  std::vector<TestVerdict> verdicts(report.gpus.size());
  std::ranges::transform(report.gpus, verdicts.begin(), &GpuTestReport::verdict);
  std::vector<std::string> parts = tally(verdicts, "GPU");
  if (parts.empty()) parts.emplace_back("no GPU was tested");
  if (!report.problems.empty()) parts.insert(parts.begin(), counted(report.problems.size(), "problem"));
  const auto left_out =
      std::ranges::count_if(report.left_out, [&](const LeftOutGpu& entry) { return !has_row(report, entry.gpu); });
  if (left_out > 0) parts.push_back(formatted("{} left out", left_out));
  std::string text = formatted("{}: {}, in {:.1f} s.", style.paint(name_of(report.verdict), tone_of(report.verdict)),
                               join(parts, ", "), report.seconds);
  if (report.verdict == TestVerdict::pass) text += " A pass does not exclude every fault.";
  text += advice_on_wrong_data(report);
  const auto lacks_a_fix = [](const GpuTestReport& gpu) { return fails_health(gpu) && gpu.errors.empty(); };
  if (std::ranges::any_of(report.gpus, lacks_a_fix)) text += "\n'gpuscope doctor' explains the findings on health.";
  if (!report.planted.empty()) text += "\nFaults were planted on purpose: " + printable(report.planted);
  return text + '\n';
}

}  // namespace

std::vector<std::string> wrong_words(const TestResult& test) {
  std::vector<std::string> lines;
  for (const TestFault& fault : test.faults) {
    for (const TestWrongWord& word : fault.words) {
      lines.push_back(formatted("{:#012x}: wrote {:016x}, read {:016x}", word.address, word.expected, word.found));
    }
  }
  return lines;
}

std::string report_text(const CardTestReport& report, const Style& style) {
  const bool is_one = report.gpus.size() == 1;
  std::vector<std::string> sections;
  std::map<std::string, std::string> first_with_table;  // A fault of the machine gives all its GPUs the same one.
  if (report.gpus.size() > 1) sections.push_back(overview(report, style));
  for (const GpuTestReport& gpu : report.gpus) {
    const bool in_full = is_one || gpu.verdict != TestVerdict::pass;
    const std::string plot = load_plot(gpu, style);
    if (in_full && !gpu.after) {
      sections.push_back(wrapped(formatted("{}: {}", gpu.before.label(), printable(gpu.reason)), 0, style.width) +
                         '\n');
    } else if (in_full) {
      const auto [table, is_new] = first_with_table.emplace(
          tests_table(gpu, is_one ? TestVerdict::skipped : TestVerdict::incomplete, style), gpu.before.label());
      sections.push_back(formatted("{}{}{}", gpu_heading(gpu, report.machine.host, style),
                                   is_new ? table->first : formatted("  the same as {}\n", table->second), plot));
    } else if (!plot.empty()) {
      sections.push_back(plot.substr(1));
    }
  }
  sections.push_back(fixes_section(report, style));
  if (!is_one) sections.push_back(caveats_section(report, style));
  sections.push_back(left_out_section(report, style));
  for (const TestProblem& problem : report.problems) sections.push_back(problem_section(problem, style));
  sections.push_back(conclusion(report, style));
  std::erase(sections, "");
  return join(sections, "\n");
}

Tone tone_of(TestVerdict verdict) {
  constexpr Tone tones[] = {Tone::faint, Tone::good, Tone::warning, Tone::warning, Tone::bad};
  return tones[static_cast<std::size_t>(verdict)];
}

std::vector<std::string> tally(std::span<const TestVerdict> verdicts, std::string_view noun) {
  constexpr std::pair<TestVerdict, std::string_view> outcomes[] = {{TestVerdict::fail, "failed"},
                                                                   {TestVerdict::slow, "slow"},
                                                                   {TestVerdict::incomplete, "not fully tested"},
                                                                   {TestVerdict::pass, "passed"}};
  std::vector<std::string> parts;
  for (const auto& [verdict, words] : outcomes) {
    const std::size_t count = std::ranges::count(verdicts, verdict);
    if (count > 0) parts.push_back(formatted("{} {}", counted(count, noun), words));
  }
  return parts;
}

}  // namespace gpuscope::card_test
