#include "features/card_test/fleet/words.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "features/card_test/text.hpp"

namespace gpuscope::card_test {
namespace {

/// GPUs that are wrong in the same way, of which the first speaks for all.
bool have_same_trouble(const TestedGpu& one, const TestedGpu& other) {
  if (one.outcome.verdict != other.outcome.verdict) return false;
  if (one.outcome.reason == other.outcome.reason) return true;
  const auto first_outlier = [](const TestedGpu& gpu) {
    return gpu.measurements[gpu.outliers.front().measurement].figure.name;
  };
  return one.outcome.verdict == TestVerdict::slow && !one.outliers.empty() && !other.outliers.empty() &&
         first_outlier(one) == first_outlier(other);
}

/// With their verdicts, in no order.
std::vector<std::pair<TestVerdict, std::string>> troubles_of(const TestedHost& host) {
  std::vector<std::pair<TestVerdict, std::string>> troubles;
  troubles.reserve(host.problems.size());
  for (const TestProblem& problem : host.problems) troubles.emplace_back(problem.verdict, problem.message);
  std::vector<std::vector<const TestedGpu*>> groups;
  for (const TestedGpu& gpu : host.gpus) {
    if (gpu.outcome.verdict == TestVerdict::pass) continue;
    auto group =
        std::ranges::find_if(groups, [&](const auto& known) { return have_same_trouble(*known.front(), gpu); });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(&gpu);
  }
  for (const auto& group : groups) {
    const TestedGpu& first = *group.front();
    const auto says_the_same = [&](const TestedGpu* gpu) { return gpu->outcome.reason == first.outcome.reason; };
    const std::string example = std::ranges::all_of(group, says_the_same) ? "" : ", e.g. " + first.identity.label();
    troubles.emplace_back(first.outcome.verdict,
                          formatted("{}{}: {}", gpus_named(host, group), example, first.outcome.reason));
  }
  return troubles;
}

std::string findings_of_host(const TestedHost& host) {
  if (host.report == TestedHost::Report::missing) return "no report";
  auto troubles = troubles_of(host);
  if (troubles.empty() && host.gpus.empty()) return "no GPU was tested";
  if (troubles.empty()) {
    const std::string left_out = host.left_out.empty() ? "" : formatted(", with {} left out", host.left_out.size());
    return formatted("no fault was found in {}{}", counted(host.gpus.size(), "GPU"), left_out);
  }
  std::ranges::stable_sort(troubles, std::greater(), [](const auto& trouble) { return trouble.first; });
  constexpr std::size_t most = 3;
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(troubles.size(), most); ++i) parts.push_back(troubles[i].second);
  if (troubles.size() > most) parts.push_back(formatted("And {} more", troubles.size() - most));
  return join(parts, ". ");
}

}  // namespace

std::string outliers_reason(const TestedGpu& gpu) {
  std::vector<std::string> parts;
  std::string_view last_test;
  for (const auto& [position, median] : gpu.outliers) {
    const Measurement& measurement = gpu.measurements[position];
    if (!measurement.test.empty() && measurement.test == last_test) continue;
    last_test = measurement.test;
    parts.push_back(formatted("{} {} (median {})", measurement.figure.name,
                              with_unit(measurement.value, measurement.figure), health::rounded(median)));
  }
  return join(parts, "; ");
}

std::string host_reason(const TestedHost& host) {
  std::string reason = findings_of_host(host);
  if (!host.planted.empty()) reason += " [faults were planted on purpose]";
  if (host.has_newer_report) reason += formatted(" [an earlier report of this host, in {}]", host.machine.recording);
  if (host.is_unexpected && host.report == TestedHost::Report::read) reason += " [not in --hosts]";
  return reason;
}

NextStepWords words_for(NextStep step) {
  switch (step) {
    case NextStep::none: break;
    case NextStep::rma: return {"rma", "take the card out of service, and ask the vendor for an RMA"};
    case NextStep::run_doctor: return {"run-doctor", "run 'gpuscope doctor' there, which tells a reset from an RMA"};
    case NextStep::check_slot: return {"check-slot", "check the slot, riser, cables and the BIOS's PCIe settings"};
    case NextStep::check_nvlink:
      return {"check-nvlink",
              "read its links' errors with 'nvidia-smi nvlink -e', and reseat its bridge, or have its module and "
              "baseboard checked"};
    case NextStep::check_cooling: return {"check-cooling", "check the fans, airflow and heat sinks"};
    case NextStep::set_power_limit: return {"set-power-limit", "set the limit with 'nvidia-smi -pl', or in the BMC"};
    case NextStep::check_clocks: return {"check-clocks", "reset any locked clocks, and compare the VBIOS"};
    case NextStep::remove_cause: return {"remove-cause", "remove the likely cause, and test again"};
    case NextStep::check_host:
      return {"check-host", "compare the host's firmware, settings and power with the others'"};
    case NextStep::test_again: return {"test-again", "test it again"};
  }
  return {};
}

std::string advice_for(const TestedGpu& gpu) {
  const bool has_doctors_fix = gpu.outcome.next_step == NextStep::run_doctor && !gpu.health_fix.empty();
  return has_doctors_fix ? gpu.health_fix : std::string(words_for(gpu.outcome.next_step).advice);
}

std::vector<const TestedGpu*> faulty_gpus(const TestedHost& host) {
  std::vector<const TestedGpu*> gpus;
  for (const TestedGpu& gpu : host.gpus) {
    if (gpu.outcome.verdict >= TestVerdict::slow) gpus.push_back(&gpu);
  }
  return gpus;
}

std::string gpus_named(const TestedHost& host, std::span<const TestedGpu* const> gpus) {
  if (gpus.size() == 1) return gpus.front()->identity.label();
  if (gpus.size() == host.gpus.size() && host.left_out.empty()) return "all " + counted(gpus.size(), "GPU");
  std::vector<std::string> labels;
  std::vector<int> indexes;
  for (const TestedGpu* gpu : gpus) {
    labels.push_back(gpu->identity.label());
    if (!gpu->identity.is_instance()) indexes.push_back(static_cast<int>(gpu->identity.get<"index">().value_or(0)));
  }
  std::ranges::sort(indexes);
  return indexes.size() == gpus.size() ? "GPUs " + to_range_list(indexes) : join(labels, ", ");
}

std::vector<std::string> cards_to_return(const TestedHost& host) {
  std::vector<std::string> cards;
  for (const TestedGpu& gpu : host.gpus) {
    if (gpu.outcome.next_step != NextStep::rma) continue;
    const std::string card = card_name(gpu);
    if (!contains(cards, card)) cards.push_back(card);  // Two GPUs, or MIG instances, may share a board.
  }
  return cards;
}

std::string card_name(const TestedGpu& gpu) {
  return gpu.identity.get<"serial">().value_or(gpu.identity.get<"uuid">().value_or(gpu.identity.label()));
}

std::vector<const TestedHost*> worst_first(const FleetReport& fleet) {
  std::vector<const TestedHost*> hosts;
  hosts.reserve(fleet.hosts.size());
  for (const TestedHost& host : fleet.hosts) hosts.push_back(&host);
  std::ranges::stable_sort(hosts, [](const TestedHost* one, const TestedHost* other) {
    return std::tie(other->verdict, one->machine.host) < std::tie(one->verdict, other->machine.host);
  });
  return hosts;
}

std::string fleet_tally(const FleetReport& fleet) {
  std::vector<TestVerdict> verdicts;
  for (const TestedHost& host : fleet.hosts) {
    if (host.report == TestedHost::Report::read) verdicts.push_back(host.verdict);
  }
  std::vector<std::string> parts = tally(verdicts, "report");
  const auto unreadable = std::ranges::count(fleet.hosts, TestedHost::Report::unreadable, &TestedHost::report);
  if (unreadable > 0) parts.push_back(formatted("{} unreadable", unreadable));
  const auto missing = std::ranges::count(fleet.hosts, TestedHost::Report::missing, &TestedHost::report);
  if (missing > 0) parts.push_back(counted(missing, "host") + " with no report");
  return join(parts, ", ");
}

}  // namespace gpuscope::card_test
