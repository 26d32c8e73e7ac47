#include "features/doctor/spreads.hpp"

#include "base/text.hpp"
#include "features/doctor/report.hpp"
#include "health/reading_outliers.hpp"
#include "model/names.hpp"
#include "output/html.hpp"
#include "output/readings.hpp"
#include "output/spreads.hpp"

namespace gpuscope {
namespace {

PointNames names_of_points(const DoctorReport& report) {
  return {.host = [&](const health::Point& point) { return report.machines[point.host].host; },
          .gpu = [&](const health::Point& point) { return report.machines[point.host].gpus[point.gpu].label(); }};
}

std::string lines_of(std::vector<std::string> texts) {
  std::erase(texts, "");
  std::ranges::transform(texts, texts.begin(), printable);
  return join(texts, "\n");
}

std::string findings_html(const DoctorReport& report) {
  constexpr std::string_view headings[] = {"Host",     "Severity", "Finding", "Serial, part number, slot",
                                           "Evidence", "Fix"};
  constexpr std::string_view style_classes[] = {"bad", "warning", "faint"};
  std::vector<HtmlRow> rows;
  for (const auto& [host, finding] : worst_first(report)) {
    rows.push_back(
        {{printable(*host), "id"},
         {std::string(name_of(finding->severity, severity_names)), style_classes[static_cast<int>(finding->severity)]},
         {std::string(finding->id), "id"},
         {lines_of({finding->serial, finding->part_number, finding->slot}), "id"},
         {lines_of({finding->message, finding->time, finding->log_line})},
         {finding->fix}});
  }
  return rows.empty() ? "" : "<h2>Findings</h2>\n" + html_table("findings", headings, rows);
}

}  // namespace

std::string doctor_spreads_text(const DoctorReport& report, const Style& style) {
  const std::string plots = spreads_text(health::compare_readings(report.machines), names_of_points(report), style);
  return plots.empty() ? "" : plots + '\n';
}

std::string doctor_html(const DoctorReport& report) {
  const std::string title = formatted("GPU health: {}", name_of(report.health, health_names));
  return html_page(title, formatted("<h1>{}</h1>\n<p>{}</p>\n{}{}", title, html_text(provenance(report.machines)),
                                    findings_html(report),
                                    spreads_html(health::compare_readings(report.machines), names_of_points(report))));
}

}  // namespace gpuscope
