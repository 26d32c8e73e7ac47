#include "features/card_test/fleet/report.hpp"

#include "base/text.hpp"
#include "features/card_test/fleet/words.hpp"
#include "features/card_test/json.hpp"
#include "features/card_test/text.hpp"
#include "output/html.hpp"
#include "output/readings.hpp"
#include "output/spreads.hpp"

namespace gpuscope::card_test {
namespace {

PointNames point_names(const FleetReport& fleet) {
  return {.host = [&](const health::Point& point) { return fleet.hosts[point.host].machine.host; },
          .gpu = [&](const health::Point& point) { return fleet.hosts[point.host].gpus[point.gpu].identity.label(); }};
}

/// "2026-03-01", or "2026-03-01 to 2026-03-09". Empty if no report says.
std::string days_tested(const FleetReport& fleet) {
  std::vector<std::string> days;
  for (const TestedHost& host : fleet.hosts) {
    if (!host.machine.taken_at.empty()) days.push_back(printable(host.machine.taken_at.substr(0, 10)));
  }
  if (days.empty()) return "";
  const auto [first, last] = std::ranges::minmax(days);
  return first == last ? first : formatted("{} to {}", first, last);
}

// Text

std::string hosts_table(std::span<const TestedHost* const> hosts, const Style& style) {
  Table table({{"HOST"}, {"TAKEN"}, {"VERDICT"}, {"RMA SERIAL"}, {"REASON", Table::Fit::wrap}});
  for (const TestedHost* host : hosts) {
    const std::vector<std::string> cards = cards_to_return(*host);
    table.add({host->machine.host,
               host->machine.taken_at.substr(0, 10),
               {name_of(host->verdict), tone_of(host->verdict)},
               cards.empty() ? "-" : cards.front(),
               host->reason});
    for (std::size_t more = 1; more < cards.size(); ++more) table.add({"", "", "", cards[more], ""});
  }
  return table.render(style);
}

std::string next_steps_table(std::span<const TestedHost* const> hosts, const Style& style) {
  Table table({{"HOST"}, {"GPUS"}, {"SERIAL"}, {"NEXT STEP", Table::Fit::wrap}});
  for (const TestedHost* host : hosts) {
    std::map<std::pair<NextStep, std::string>, std::vector<const TestedGpu*>> steps;
    for (const TestedGpu* gpu : faulty_gpus(*host)) steps[{gpu->outcome.next_step, advice_for(*gpu)}].push_back(gpu);
    for (const auto& [step, gpus] : steps) {
      table.add({host->machine.host, gpus_named(*host, gpus), gpus.size() == 1 ? card_name(*gpus.front()) : "-",
                 step.second});
    }
    for (const TestProblem& problem : host->problems) {
      if (!problem.fix.empty()) table.add({host->machine.host, "-", "-", problem.fix});
    }
  }
  return table.empty() ? "" : table.render(style);
}

// HTML

std::string_view html_class_of(TestVerdict verdict) {
  if (verdict == TestVerdict::pass) return "good";
  return verdict == TestVerdict::fail ? "bad" : "warning";
}

std::string hosts_html(std::span<const TestedHost* const> hosts) {
  constexpr std::string_view headings[] = {"Host", "Tested (UTC)", "Verdict", "RMA serial", "Reason"};
  std::vector<HtmlRow> rows;
  for (const TestedHost* host : hosts) {
    std::string minute = host->machine.taken_at.substr(0, 16);
    std::ranges::replace(minute, 'T', ' ');
    std::string reason = host->reason;
    for (const TestProblem& problem : host->problems) {
      if (!problem.fix.empty()) reason += "\nNext step: " + problem.fix;
    }
    rows.push_back({{printable(host->machine.host), "id"},
                    {minute, "id"},
                    {std::string(name_of(host->verdict)), html_class_of(host->verdict)},
                    {join(cards_to_return(*host), "\n"), "id"},
                    {reason}});
  }
  return "<h2>Hosts</h2>\n" + html_table("hosts", headings, rows);
}

std::string reading_lines(const TestedGpu& gpu, FieldId first, FieldId second) {
  return formatted("{}\n{}", reading_cell(gpu.identity, first).text, reading_cell(gpu.identity, second).text);
}

std::string cards_html(std::span<const TestedHost* const> hosts) {
  constexpr std::string_view headings[] = {
      "Host", "GPU", "Serial, part number", "Bus id, UUID", "VBIOS, driver", "Evidence", "Next step"};
  std::vector<std::pair<const TestedHost*, const TestedGpu*>> gpus;
  for (const TestedHost* host : hosts) {
    for (const TestedGpu* gpu : faulty_gpus(*host)) gpus.emplace_back(host, gpu);
  }
  std::ranges::stable_partition(gpus, [](const auto& row) { return row.second->outcome.next_step == NextStep::rma; });
  std::vector<HtmlRow> rows;
  rows.reserve(gpus.size());
  for (const auto& [host, gpu] : gpus) {
    rows.push_back({{printable(host->machine.host), "id"},
                    {gpu->identity.label(), "id"},
                    {reading_lines(*gpu, field("serial"), field("board_part_number")), "id"},
                    {reading_lines(*gpu, field("pci.bus_id"), field("uuid")), "id"},
                    {reading_lines(*gpu, field("vbios_version"), field("driver_version")), "id"},
                    {gpu->outcome.reason},
                    {advice_for(*gpu)}});
  }
  return rows.empty() ? "" : "<h2>GPUs that failed or are slow</h2>\n" + html_table("gpus", headings, rows);
}

std::string wrong_words_html(std::span<const TestedHost* const> hosts) {
  constexpr std::string_view headings[] = {"Host", "GPU", "Serial", "Offset in the test's memory, and the 64-bit word"};
  std::vector<HtmlRow> rows;
  for (const TestedHost* host : hosts) {
    for (const TestedGpu& gpu : host->gpus) {
      if (gpu.wrong_words.empty()) continue;
      rows.push_back({{printable(host->machine.host), "id"},
                      {gpu.identity.label(), "id"},
                      {reading_cell(gpu.identity, field("serial")).text, "id"},
                      {join(gpu.wrong_words, "\n"), "id"}});
    }
  }
  return rows.empty() ? "" : "<h2>The first wrong words</h2>\n" + html_table("words", headings, rows);
}

// JSON

Json troubled_gpu_json(const TestedGpu& gpu) {
  Json::Object json;
  for (const auto& [id, reading] : gpu.identity.entries()) json.emplace_back(describe(id).name, reading);
  const auto outlier_json = [&](const TestedGpu::Outlier& outlier) {
    const Measurement& measurement = gpu.measurements[outlier.measurement];
    return Json::Object{{"figure", measurement.figure.name},
                        {"value", measurement.value},
                        {"median", outlier.median},
                        {"unit", measurement.figure.unit}};
  };
  return joined(std::move(json), {{"verdict", name_of(gpu.outcome.verdict)},
                                  {"reason", gpu.outcome.reason},
                                  {"next_step", words_for(gpu.outcome.next_step).id},
                                  {"fix", advice_for(gpu)},
                                  {"outliers", json_array(gpu.outliers, outlier_json)}});
}

Json tested_host_json(const TestedHost& host) {
  constexpr std::string_view report_names[] = {"read", "unreadable", "missing"};
  Json::Array gpus;
  for (const TestedGpu& gpu : host.gpus) {
    if (gpu.outcome.verdict != TestVerdict::pass) gpus.push_back(troubled_gpu_json(gpu));
  }
  return Json::Object{{"host", text_or_null(host.machine.host)},
                      {"verdict", name_of(host.verdict)},
                      {"reason", host.reason},
                      {"taken_at", text_or_null(host.machine.taken_at)},
                      {"file", text_or_null(host.machine.recording)},
                      {"report", report_names[static_cast<std::size_t>(host.report)]},
                      {"send_back", cards_to_return(host)},
                      {"gpus", std::move(gpus)},
                      {"left_out", to_json(host.left_out)}};
}

Json series_json(const health::Series& series) {
  const auto [lowest, highest] = std::ranges::minmax_element(series.points, {}, &health::Point::value);
  return Json::Object{
      {"kind", series.kind},
      {"figure", series.figure.name},
      {"unit", series.figure.unit},
      {"count", series.points.size()},
      {"lowest", lowest->value},
      {"median", series.spread.median},
      {"highest", highest->value},
      {"limit", series.spread.limit},
      {"outliers", std::ranges::count(series.points, health::Standing::outlier, &health::Point::standing)}};
}

}  // namespace

std::vector<Machine> machines_of(const FleetReport& fleet) {
  std::vector<Machine> machines;
  for (const TestedHost& host : fleet.hosts) {
    if (host.report == TestedHost::Report::read) machines.push_back(host.machine);
  }
  return machines;
}

std::string fleet_text(const FleetReport& fleet, const Style& style) {
  const auto hosts = worst_first(fleet);
  std::vector<std::string> sections{
      hosts_table(hosts, style), spreads_text(fleet.series, point_names(fleet), style), next_steps_table(hosts, style),
      formatted("{}: {}.\n{}\n", style.paint(name_of(fleet.verdict), tone_of(fleet.verdict)), fleet_tally(fleet),
                network_caveat)};
  std::erase(sections, "");
  return join(sections, "\n");
}

std::string fleet_html(const FleetReport& fleet) {
  const auto hosts = worst_first(fleet);
  const std::string days = days_tested(fleet);
  std::string body = formatted("<h1>GPU test: <span class=\"{}\">{}</span></h1>\n<p>{}.</p>\n",
                               html_class_of(fleet.verdict), name_of(fleet.verdict), html_text(fleet_tally(fleet)));
  const auto is_simulated = [](const TestedHost* host) { return host->machine.origin != Origin::measured; };
  if (const auto simulated = std::ranges::count_if(hosts, is_simulated); simulated > 0) {
    body +=
        formatted("<p class=\"warning\">Simulated, and not from real GPUs: {}.</p>\n", counted(simulated, "report"));
  }
  body += formatted("<p class=\"faint\">{}Judged by gpuscope {}. A pass does not exclude every fault. {}</p>\n",
                    days.empty() ? "" : html_text(formatted("Tested {}. ", days)), release(), network_caveat);
  body +=
      hosts_html(hosts) + cards_html(hosts) + wrong_words_html(hosts) + spreads_html(fleet.series, point_names(fleet));
  return html_page(formatted("GPU test: {}", name_of(fleet.verdict)), body);
}

Json::Object fleet_json(const FleetReport& fleet) {
  return joined(json_header(machines_of(fleet)), {{"verdict", name_of(fleet.verdict)},
                                                  {"hosts", json_array(fleet.hosts, tested_host_json)},
                                                  {"figures", json_array(fleet.series, series_json)}});
}

}  // namespace gpuscope::card_test
