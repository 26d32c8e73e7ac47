// Hosts that differ from their like.
#include <map>
#include <set>

#include "base/text.hpp"
#include "health/checks.hpp"

namespace gpuscope::checks {
namespace {

/// The distinct values on a host's GPUs; empty if none has a reading.
std::string values_of(const Machine& machine, FieldId id) {
  std::set<std::string> values;
  for (const Gpu& gpu : machine.gpus) {
    const auto reading = gpu.reading(id);
    if (reading) values.insert(*reading == Value(true) ? "on" : *reading == Value(false) ? "off" : to_string(*reading));
  }
  return join(std::vector(values.begin(), values.end()), " and ");
}

struct Trait {
  std::string_view name;
  std::string (*of)(const Machine& machine);
  const char* fix;
};

constexpr Trait traits[] = {
    {"driver", [](const Machine& machine) { return values_of(machine, field("driver_version")); },
     "install the same driver as on the others; 'gpuscope diff' shows what else differs"},
    {"VBIOS", [](const Machine& machine) { return values_of(machine, field("vbios_version")); },
     "ask the vendor for the same firmware; 'gpuscope query vbios_version' names the cards"},
    {"GPU count", [](const Machine& machine) { return std::to_string(machine.gpus.size()); },
     "run 'gpuscope doctor --expect-gpus N' on that host"},
    {"ECC mode", [](const Machine& machine) { return values_of(machine, field("ecc.mode.current")); },
     "set it with 'sudo nvidia-smi -e 1' (0 for off), and reboot"},
};

void compare_hosts(const Trait& trait, const std::string& model, std::span<const std::size_t> hosts,
                   std::span<const Machine> fleet, std::span<Diagnosis> diagnoses) {
  std::map<std::string, std::vector<std::size_t>> groups;
  for (const std::size_t host : hosts) groups[trait.of(fleet[host])].push_back(host);
  groups.erase("");
  if (groups.size() < 2) return;
  const auto size_of = [](const auto& group) { return group.second.size(); };
  const auto& [usual, most] = *std::ranges::max_element(groups, {}, size_of);
  const bool tied = std::ranges::count(groups, most.size(), size_of) > 1;
  for (const auto& [value, members] : groups) {
    if (value == usual) continue;
    const std::string message =
        formatted("its {} is {}, against {} on {} with {}", trait.name, value, usual,
                  most.size() == 1 ? fleet[most.front()].host : counted(most.size(), "host"), model);
    for (const std::size_t host : members) {
      diagnoses[host].findings.push_back(
          {Id("odd-one-out").text, tied ? Severity::note : Severity::warning, message, trait.fix});
    }
  }
}

}  // namespace

void odd_ones_out(std::span<const Machine> fleet, std::span<Diagnosis> diagnoses) {
  std::map<std::string, std::vector<std::size_t>> likes;
  for (std::size_t host = 0; host < fleet.size(); ++host) likes[values_of(fleet[host], field("name"))].push_back(host);
  likes.erase("");
  for (const auto& [model, hosts] : likes) {
    if (hosts.size() < 2) continue;
    for (const Trait& trait : traits) compare_hosts(trait, model, hosts, fleet, diagnoses);
    for (const std::size_t host : hosts) diagnoses[host].checked.emplace_back("likeness of hosts");
  }
}

}  // namespace gpuscope::checks
