#include "features/card_test/fleet/fleet.hpp"

#include <map>
#include <set>

#include "base/text.hpp"
#include "features/card_test/fleet/words.hpp"
#include "health/majority.hpp"

namespace gpuscope::card_test {
namespace {

using health::Standing;

constexpr std::string_view test_all_gpus = "run 'gpuscope doctor' there, and test all its GPUs";

/// Names, of which "node1" is the same host as "node1.cluster", and that is another than "node1.lab".
class HostNameSet {
 public:
  void add(std::string_view name) {
    whole_.insert(lower(name));
    short_.insert(short_form(name));
  }

  [[nodiscard]] bool has(std::string_view name) const {
    if (!contains(name, ".")) return short_.contains(lower(name));
    return whole_.contains(lower(name)) || whole_.contains(short_form(name));
  }

 private:
  static std::string short_form(std::string_view name) { return lower(name.substr(0, name.find('.'))); }

  std::set<std::string> whole_;
  std::set<std::string> short_;
};

void add_missing_hosts(std::vector<TestedHost>& hosts, std::span<const std::string> expected_hosts) {
  if (expected_hosts.empty()) return;
  HostNameSet expected;
  for (const std::string& name : expected_hosts) expected.add(name);
  HostNameSet present;
  for (TestedHost& host : hosts) {
    // A copy of one host's report under another's name does not speak for both.
    const std::string& name = expected.has(host.machine.host) ? host.machine.host : host.file_stem;
    host.is_unexpected = !expected.has(name);
    if (!host.is_unexpected) present.add(name);
  }
  for (const std::string& name : expected_hosts) {
    if (present.has(name)) continue;
    present.add(name);
    hosts.push_back({.machine = {.host = name}, .report = TestedHost::Report::missing});
  }
}

/// Each report of a GPU is judged, since a pass does not undo a failure. Only the newest has a say in what is usual.
std::set<const TestedGpu*> find_repeats(std::vector<TestedHost>& hosts) {
  std::vector<TestedHost*> newest_first;
  newest_first.reserve(hosts.size());
  for (TestedHost& host : hosts) newest_first.push_back(&host);
  std::ranges::reverse(newest_first);
  std::ranges::stable_sort(newest_first, std::greater(),
                           [](const TestedHost* host) -> const std::string& { return host->machine.taken_at; });
  std::set<std::string> seen;
  std::set<const TestedGpu*> repeats;
  for (TestedHost* host : newest_first) {
    if (host->report != TestedHost::Report::read) continue;
    host->has_newer_report = !seen.insert(host->machine.host).second;
    for (const TestedGpu& gpu : host->gpus) {
      const std::string place = formatted("{}\n{}", host->machine.host, gpu.identity.get<"uuid">().value_or(gpu.slot));
      if (!seen.insert(place + gpu.identity.label()).second) repeats.insert(&gpu);
    }
  }
  return repeats;
}

std::vector<health::Series> compare_measurements(const std::vector<TestedHost>& hosts,
                                                 const std::set<const TestedGpu*>& repeats) {
  health::Comparison comparison;
  for (std::size_t host = 0; host < hosts.size(); ++host) {
    for (std::size_t position = 0; position < hosts[host].gpus.size(); ++position) {
      const TestedGpu& gpu = hosts[host].gpus[position];
      for (const Measurement& measurement : gpu.measurements) {
        comparison.add(gpu.kind, measurement.figure,
                       {.host = host,
                        .gpu = position,
                        .value = measurement.value,
                        .slot = gpu.slot,
                        .is_repeat = repeats.contains(&gpu)});
      }
    }
  }
  return std::move(comparison).finish();
}

/// Gives each GPU its outliers. The result has those with a speed that the fleet has not shown to be usual.
std::set<const TestedGpu*> note_outliers(FleetReport& fleet) {
  std::set<const TestedGpu*> not_cleared;
  for (const health::Series& series : fleet.series) {
    for (const health::Point& point : series.points) {
      if (point.standing == Standing::usual) continue;
      TestedGpu& gpu = fleet.hosts[point.host].gpus[point.gpu];
      const auto measurement = std::ranges::find_if(gpu.measurements, [&](const Measurement& candidate) {
        return candidate.figure.name == series.figure.name && candidate.value == point.value;
      });
      if (!measurement->test.empty()) not_cleared.insert(&gpu);
      if (point.standing != Standing::outlier) continue;
      gpu.outliers.push_back({static_cast<std::size_t>(measurement - gpu.measurements.begin()), point.median});
    }
  }
  return not_cleared;
}

/// A few GPUs say little about how much healthy ones differ, so the fleet overrules a comparison within the host.
void judge_in_fleet(TestedGpu& gpu, bool is_cleared) {
  std::ranges::sort(gpu.outliers, {}, &TestedGpu::Outlier::measurement);
  gpu.outcome = is_cleared || !gpu.outliers.empty() ? gpu.alone : gpu.in_own_report;
  if (gpu.outliers.empty() || gpu.outcome.verdict == TestVerdict::fail) return;

  // Another job on the GPU, or CPUs far from it, are no evidence against it.
  const auto evidence = std::ranges::find_if(gpu.outliers, [&](const TestedGpu::Outlier& outlier) {
    return !gpu.measurements[outlier.measurement].is_hindered;
  });
  if (evidence == gpu.outliers.end()) {
    if (gpu.outcome.verdict != TestVerdict::pass) return;
    gpu.outcome = {TestVerdict::incomplete, formatted("{}, but {}", outliers_reason(gpu), gpu.hindrance),
                   NextStep::test_again};
    return;
  }
  const Measurement& first = gpu.measurements[evidence->measurement];
  if (gpu.outcome.verdict != TestVerdict::slow) {
    gpu.outcome = {TestVerdict::slow, outliers_reason(gpu), first.next_step};
  } else if (first.test.empty()) {
    // A setting or a sensor that differs explains a slow test.
    gpu.outcome.reason = outliers_reason(gpu);
    gpu.outcome.next_step = first.next_step;
  }
}

/// Several cards do not go slow together by faults of their own.
void blame_host_if_all_are_slow(TestedHost& host) {
  const auto is_slow = [](const TestedGpu& gpu) { return gpu.outcome.verdict == TestVerdict::slow; };
  if (host.gpus.size() < 2 || !std::ranges::all_of(host.gpus, is_slow)) return;
  for (TestedGpu& gpu : host.gpus) {
    if (gpu.outcome.next_step == NextStep::rma) gpu.outcome.next_step = NextStep::check_host;
  }
}

TestVerdict verdict_of_host(const TestedHost& host) {
  TestVerdict verdict = host.gpus.empty() ? TestVerdict::incomplete : TestVerdict::pass;
  for (const TestProblem& problem : host.problems) verdict = std::max(verdict, problem.verdict);
  for (const TestedGpu& gpu : host.gpus) verdict = std::max(verdict, gpu.outcome.verdict);
  return verdict;
}

using CardsByHost = std::map<std::string, std::set<std::int64_t>>;

/// The indices of each host's tested GPUs, of one kind or of all. They may be spread over several reports.
CardsByHost tested_cards(std::span<const TestedHost> hosts, const std::optional<std::string>& kind = {}) {
  CardsByHost cards;
  for (const TestedHost& host : hosts) {
    for (const TestedGpu& gpu : host.gpus) {
      if (!kind || gpu.kind == *kind) cards[host.machine.host].insert(gpu.identity.get<"index">().value_or(0));
    }
  }
  return cards;
}

/// A host that is short of a card, or left one out, passes by itself.
void note_short_hosts(std::vector<TestedHost>& hosts) {
  std::set<std::string> kinds;
  for (const TestedHost& host : hosts) {
    for (const TestedGpu& gpu : host.gpus) kinds.insert(gpu.kind);
  }
  for (const std::string& kind : kinds) {
    const CardsByHost cards_by_host = tested_cards(hosts, kind);
    std::vector<std::size_t> counts;
    counts.reserve(cards_by_host.size());
    for (const auto& [name, cards] : cards_by_host) counts.push_back(cards.size());
    const auto most = health::usual_among(counts, health::Majority::over_half);
    if (!most) continue;
    const std::size_t usual = most->value;
    for (TestedHost& host : hosts) {
      const auto own = cards_by_host.find(host.machine.host);
      if (own == cards_by_host.end() || own->second.size() >= usual || verdict_of_host(host) != TestVerdict::pass)
        continue;
      host.problems.push_back({"odd-one-out", TestVerdict::incomplete,
                               formatted("it tested {}, and most hosts with this model tested {}",
                                         counted(own->second.size(), "GPU"), usual),
                               std::string(test_all_gpus)});
    }
  }
}

void note_unexpected_counts(std::vector<TestedHost>& hosts, std::int64_t expected) {
  CardsByHost cards_by_host = tested_cards(hosts);
  for (TestedHost& host : hosts) {
    const auto tested = std::ssize(cards_by_host[host.machine.host]);
    if (host.report != TestedHost::Report::read || tested == expected) continue;
    host.problems.push_back({"not-as-required", TestVerdict::incomplete,
                             formatted("it tested {}, and --expect-gpus is {}", counted(tested, "GPU"), expected),
                             std::string(test_all_gpus)});
  }
}

}  // namespace

FleetReport judge_fleet(std::vector<TestedHost> hosts, const FleetOptions& options) {
  FleetReport fleet{.hosts = std::move(hosts), .verdict = TestVerdict::pass};
  add_missing_hosts(fleet.hosts, options.expected_hosts);
  const auto repeats = find_repeats(fleet.hosts);
  if (options.compare) fleet.series = compare_measurements(fleet.hosts, repeats);
  const auto not_cleared = note_outliers(fleet);
  for (TestedHost& host : fleet.hosts) {
    for (TestedGpu& gpu : host.gpus) {
      judge_in_fleet(gpu, options.compare && gpu.compares_every_speed && !not_cleared.contains(&gpu));
    }
    blame_host_if_all_are_slow(host);
  }
  if (options.expected_gpus) note_unexpected_counts(fleet.hosts, *options.expected_gpus);
  if (options.compare) note_short_hosts(fleet.hosts);
  for (TestedHost& host : fleet.hosts) {
    host.verdict = verdict_of_host(host);
    host.reason = host_reason(host);
    fleet.verdict = std::max(fleet.verdict, host.verdict);
  }
  return fleet;
}

}  // namespace gpuscope::card_test
