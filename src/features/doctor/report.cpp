#include "features/doctor/report.hpp"

#include "base/text.hpp"
#include "model/installation.hpp"
#include "model/names.hpp"
#include "output/csv.hpp"

namespace gpuscope {
namespace {

constexpr Tone severity_tones[] = {Tone::bad, Tone::warning, Tone::strong};

struct HostFinding {
  const std::string* host;
  const Finding* finding;
};

std::vector<HostFinding> gravest_first(std::span<const Machine> machines, std::span<const Diagnosis> diagnoses) {
  std::vector<HostFinding> all;
  for (std::size_t i = 0; i < machines.size(); ++i) {
    for (const Finding& finding : diagnoses[i].findings) all.push_back({&machines[i].host, &finding});
  }
  std::ranges::stable_sort(all, {}, [](const HostFinding& row) { return row.finding->severity; });
  return all;
}

struct Topics {
  std::vector<std::string> checked;    ///< On any machine
  std::vector<std::string> unchecked;  ///< On all
};

Topics topics_of(std::span<const Diagnosis> diagnoses) {
  Topics topics;
  const auto gather = [&](auto list, std::vector<std::string>& into) {
    for (const Diagnosis& diagnosis : diagnoses) {
      for (const auto topic : diagnosis.*list) {
        if (std::ranges::count(topics.checked, topic) + std::ranges::count(into, topic) == 0) into.emplace_back(topic);
      }
    }
  };
  gather(&Diagnosis::checked, topics.checked);
  gather(&Diagnosis::unchecked, topics.unchecked);
  return topics;
}

void add_facts(Table& table, const Machine& machine) {
  const auto known =
      std::ranges::find_if(machine.gpus, [](const Gpu& gpu) { return bool(gpu.get<"driver_version">()); });
  table.add(
      {"GPUs", formatted("{} of {} answer", std::ranges::count_if(machine.gpus, &Gpu::answers), machine.gpus.size())});
  if (known != machine.gpus.end()) {
    const auto cuda = known->get<"cuda_version">();
    table.add({"Driver", known->get<"driver_version">()->text() + (cuda ? ", for CUDA up to " + cuda->text() : "")});
  }
  if (!machine.installation) return;
  for (const auto& [name, startup] :
       {std::pair("NVML", &machine.installation->nvml), {"CUDA", &machine.installation->cuda}}) {
    table.add({name, formatted("{}{}{}", name_of(startup->outcome, outcome_names), startup->library.empty() ? "" : ": ",
                               startup->library)});
  }
}

std::string tally(std::span<const HostFinding> findings, const Style& style) {
  std::vector<std::string> counts;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    const auto count =
        std::ranges::count(findings, severity, [](const HostFinding& row) { return row.finding->severity; });
    if (count > 0) counts.push_back(counted(count, name_of(severity, severity_names)));
  }
  if (!findings.empty() && findings.front().finding->severity != Severity::note) return join(counts, ", ") + '.';
  return style.paint("No problem found", Tone::good) + (counts.empty() ? "." : formatted("; {}.", counts.front()));
}

}  // namespace

std::string findings_text(std::span<const Machine> machines, std::span<const Diagnosis> diagnoses, bool with_host,
                          const Style& style) {
  const auto findings = gravest_first(machines, diagnoses);
  std::string text;
  for (const auto& [host, finding] : findings) {
    const auto level = static_cast<std::size_t>(finding->severity);
    text += formatted("{}{} {}\n  {}\n  Fix: {}\n\n", with_host ? printable(*host) + ": " : "",
                      style.paint(severity_names[level], severity_tones[level]), style.paint(finding->id, Tone::strong),
                      wrapped(printable(finding->message), 2, style.width),
                      wrapped(printable(finding->fix), 7, style.width));
  }
  Table table({{""}, {"", Table::Fit::wrap}});
  if (!with_host) add_facts(table, machines.front());
  const auto [checked, unchecked] = topics_of(diagnoses);
  if (!checked.empty()) table.add({"Checked", join(checked, ", ")});
  if (!unchecked.empty()) table.add({"No data on", {join(unchecked, ", "), Tone::faint}});
  return formatted("{}{}\n{}\n", text, table.render(style), tally(findings, style));
}

Json::Object findings_json(std::span<const Machine> machines, std::span<const Diagnosis> diagnoses) {
  auto document = json_header(machines);
  document.emplace_back("findings", json_array(gravest_first(machines, diagnoses), [](const HostFinding& row) {
                          return Json::Object{{"id", row.finding->id},
                                              {"severity", name_of(row.finding->severity, severity_names)},
                                              {"message", row.finding->message},
                                              {"fix", row.finding->fix},
                                              {"host", *row.host},
                                              {"gpu", row.finding->gpu}};
                        }));
  const auto [checked, unchecked] = topics_of(diagnoses);
  document.emplace_back("checked", checked);
  document.emplace_back("unchecked", unchecked);
  return document;
}

std::string findings_csv(std::span<const Machine> machines, std::span<const Diagnosis> diagnoses, bool header) {
  using Cells = std::vector<std::string>;
  std::string text = header ? csv_line(Cells{"host", "gpu", "id", "severity", "message", "fix"}) : "";
  for (const auto& [host, finding] : gravest_first(machines, diagnoses)) {
    text += csv_line(Cells{*host, finding->gpu ? std::to_string(*finding->gpu) : "", std::string(finding->id),
                           std::string(name_of(finding->severity, severity_names)), finding->message, finding->fix});
  }
  return text;
}

}  // namespace gpuscope
