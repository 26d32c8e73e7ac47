#include "features/card_test/judge/judge.hpp"

#include <cmath>
#include <map>

#include "base/text.hpp"
#include "features/card_test/judge/expected.hpp"
#include "features/card_test/judge/health.hpp"
#include "features/card_test/judge/load.hpp"
#include "features/card_test/judge/sensors.hpp"
#include "features/card_test/measure/results.hpp"
#include "features/card_test/tests.hpp"

namespace gpuscope::card_test {
namespace {

/// What is wrong with the speed of each GPU in one test.
using Shortfalls = std::map<const GpuTestReport*, std::vector<std::string>>;

double share_of_expected(const TestFigure& figure) {
  return figure.expected ? figure.measured / *figure.expected : std::numeric_limits<double>::infinity();
}

std::string shortfall_text(const TestFigure& figure, std::string_view name) {
  return formatted("{} reached {} {}, {:.0f} % of the expected {}", name, rounded(figure.measured), figure.unit,
                   100 * share_of_expected(figure), rounded(*figure.expected));
}

/// A slow copy counts against its sender, unless the sender has a fast copy too and every copy to the receiver is slow.
const GpuTestReport* slow_receiver(const CardTestReport& report, const TestResult& sent, const TestFigure& copy) {
  if (!copy.peer || std::ranges::all_of(sent.figures, falls_short)) return nullptr;
  const GpuTestReport* receiver = nullptr;
  for (const GpuTestReport& gpu : report.gpus) {
    const TestResult* test = measured_test(gpu, peer_copy_id);
    if (test == nullptr) continue;
    if (gpu.before.get<"index">() == *copy.peer) receiver = &gpu;
    for (const TestFigure& other : test->figures) {
      if (other.peer == copy.peer && !falls_short(other)) return nullptr;
    }
  }
  return receiver;
}

void find_shortfalls(const CardTestReport& report, const GpuTestReport& gpu, const TestResult& test,
                     Shortfalls& shortfalls) {
  for (const TestFigure& figure : test.figures) {
    if (!falls_short(figure)) continue;
    if (const GpuTestReport* receiver = slow_receiver(report, test, figure)) {
      shortfalls[receiver].push_back(shortfall_text(figure, "the copy from " + gpu.before.label()));
    } else {
      shortfalls[&gpu].push_back(
          shortfall_text(figure, test.id.ends_with("-copy") ? "the copy " + figure.name : figure.name));
    }
  }
}

void compare_with_alike(const CardTestReport& report, const GpuTestReport& gpu, const TestKind& kind,
                        Shortfalls& shortfalls) {
  for (const TestFigure& figure : measured_test(gpu, kind.id)->figures) {
    if (!figure.unit.ends_with("/s") || falls_short(figure)) continue;
    std::vector<double> others;
    for (const GpuTestReport& other : report.gpus) {
      const TestResult* test = measured_test(other, kind.id);
      if (&other == &gpu || test == nullptr || !are_alike(gpu.before, other.before)) continue;
      const auto same = std::ranges::find(test->figures, figure.name, &TestFigure::name);
      if (same == test->figures.end()) continue;
      // Like GPUs may sit in unlike slots.
      if (kind.id != "host-copy" || same->peak == figure.peak) others.push_back(same->measured);
    }
    std::vector<double> all = others;
    all.push_back(figure.measured);
    if (!health::spread_of(std::move(all), kind.tolerance).is_beyond(figure.measured)) continue;
    shortfalls[&gpu].push_back(
        formatted("{}{} reached {} {}, and {} like it {}", kind.id == "host-copy" ? "the copy " : "", figure.name,
                  rounded(figure.measured), figure.unit, counted(others.size(), "GPU"), rounded(median(others))));
  }
}

/// A machine of many GPUs could otherwise give a line for each.
std::string first_few(std::vector<std::string> phrases) {
  constexpr std::size_t most = 3;
  if (phrases.size() <= most) return join(phrases, "; ");
  return formatted("{}; and {} more", join(std::span(phrases).first(most), "; "), phrases.size() - most);
}

void conclude(const CardTestReport& report, const Gpu& gpu, TestResult& test,
              const std::vector<std::string>& shortfalls) {
  if (shortfalls.empty()) {
    std::vector<std::string> figures(test.figures.size());
    std::ranges::transform(test.figures, figures.begin(), describe_figure);
    test.verdict = TestVerdict::pass;
    test.reason = join(figures, "; ");
    return;
  }
  const auto causes = causes_of_shortfall(report, gpu, test);
  // A job that came in between, or CPUs far from the GPU, are no evidence against it. Whoever forces a run has asked
  // for the speed as it is.
  const bool only_hindered = !causes.empty() && causes.size() == test.hindrances.size();
  test.verdict = only_hindered && report.exclusive ? TestVerdict::incomplete : TestVerdict::slow;
  test.reason = first_few(shortfalls) + ". " +
                (causes.empty() ? "The sensors show no cause" : "Likely cause: " + join(causes, "; "));
}

void judge_speeds(CardTestReport& report, const TestKind& kind, Likeness likeness) {
  for (GpuTestReport& gpu : report.gpus) {
    TestResult* test = measured_test(gpu, kind.id);
    if (test == nullptr) continue;
    for (TestFigure& figure : test->figures) {
      figure.expected.reset();
      figure.peak.reset();
    }
    kind.expect(report, gpu.before, *test);
    if (kind.id == sustained_id) add_load_figures(gpu.before, *test);
  }

  Shortfalls shortfalls;
  for (const GpuTestReport& gpu : report.gpus) {
    const TestResult* test = measured_test(gpu, kind.id);
    if (test == nullptr) continue;
    find_shortfalls(report, gpu, *test, shortfalls);
    // Peer copies are compared route by route, in what is expected of them.
    const bool is_compared = likeness == Likeness::compared && kind.id != peer_copy_id;
    if (is_compared && shortfalls[&gpu].empty()) compare_with_alike(report, gpu, kind, shortfalls);
    const auto trouble = kind.id == sustained_id ? trouble_under_load(*test) : std::nullopt;
    if (trouble) shortfalls[&gpu].push_back(*trouble);
  }
  for (GpuTestReport& gpu : report.gpus) {
    if (TestResult* test = measured_test(gpu, kind.id)) conclude(report, gpu.before, *test, shortfalls[&gpu]);
  }
}

void repeat_worst_figure(TestResult& test) {
  if (test.figures.empty()) return;
  const TestFigure& worst = *std::ranges::min_element(test.figures, {}, share_of_expected);
  test.measured = worst.measured;
  test.expected = worst.expected;
  test.unit = worst.unit;
}

void judge_gpu(GpuTestReport& gpu) {
  gpu.health = judge_health(gpu);
  const TestResult* worst = &gpu.health;
  bool any_ran = false;
  for (TestResult& test : gpu.tests) {
    repeat_worst_figure(test);
    any_ran |= test.verdict != TestVerdict::skipped;
    // A test tells more than a counter does, and the first to go wrong more than later ones.
    const bool wins_tie = test.verdict == worst->verdict && worst == &gpu.health;
    if (test.verdict > worst->verdict || wins_tie) worst = &test;
  }
  gpu.verdict = worst->verdict;
  // Where the GPU was left alone, every test has the same reason.
  const bool is_of_all = !gpu.after && worst != &gpu.health;
  gpu.reason = is_of_all ? worst->reason : formatted("{}: {}", worst->id, worst->reason);
  if (gpu.verdict > TestVerdict::pass) return;
  gpu.verdict = any_ran && gpu.after ? TestVerdict::pass : TestVerdict::incomplete;
  if (!any_ran) {
    gpu.reason = "none of the chosen tests applies to it";
  } else {
    gpu.reason = gpu.after ? "no fault was found" : "it was not read after the tests";
  }
}

void judge_machine(CardTestReport& report) {
  report.verdict = TestVerdict::pass;
  report.reason = "no fault was found in " + counted(report.gpus.size(), "GPU");
  if (!report.left_out.empty()) report.reason += formatted(", with {} left out", report.left_out.size());
  const auto weigh = [&](TestVerdict verdict, std::string reason) {
    if (verdict <= report.verdict) return;
    report.verdict = verdict;
    report.reason = std::move(reason);
  };
  for (const TestProblem& problem : report.problems) weigh(problem.verdict, problem.message);
  for (const GpuTestReport& gpu : report.gpus) weigh(gpu.verdict, formatted("{}: {}", gpu.before.label(), gpu.reason));
  if (report.gpus.empty()) weigh(TestVerdict::incomplete, "no GPU was tested");
}

}  // namespace

bool falls_short(const TestFigure& figure) { return share_of_expected(figure) < least_share_of_expected; }

void judge(CardTestReport& report, Likeness likeness) {
  for (const TestKind& kind : test_kinds()) {
    if (kind.expect != nullptr) judge_speeds(report, kind, likeness);
  }
  for (GpuTestReport& gpu : report.gpus) judge_gpu(gpu);
  judge_machine(report);
}

std::string describe_figure(const TestFigure& figure) {
  std::string text = formatted("{} {}", figure.name, rounded(figure.measured));
  if (!figure.unit.empty()) text += " " + figure.unit;
  if (figure.clock_mhz > 0) text += formatted(" at {:.0f} MHz", figure.clock_mhz);
  std::vector<std::string> notes;
  if (figure.expected) notes.push_back("expected " + rounded(*figure.expected));
  if (figure.peak.value_or(0) > 0) {
    notes.push_back(
        formatted("{:.0f} % of the {}", 100 * figure.measured / *figure.peak, figure.unit == "W" ? "limit" : "peak"));
  }
  if (!figure.narrowest_link.empty()) notes.push_back("limited by the uplink of " + figure.narrowest_link);
  return notes.empty() ? text : formatted("{} ({})", text, join(notes, "; "));
}

}  // namespace gpuscope::card_test
