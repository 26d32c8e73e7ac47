#include "features/inventory/details.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/names.hpp"
#include "model/usage.hpp"
#include "model/values.hpp"
#include "output/readings.hpp"

namespace gpuscope {
namespace {

struct Detail {
  Section section;
  std::string name;
  Table::Cell value;

  friend bool operator==(const Detail& a, const Detail& b) { return a.name == b.name && a.value.text == b.value.text; }
};

// The other reasons say only that this GPU, driver or recording has no such thing.
bool is_worth_saying(Reason reason) {
  return reason == Reason::no_permission || reason == Reason::implausible || reason == Reason::driver_error ||
         reason == Reason::timed_out;
}

void add_list_details(std::vector<Detail>& details, const Gpu& gpu) {
  for (std::size_t i = 0; gpu.fans && i < gpu.fans->size(); ++i) {
    const auto& speed = (*gpu.fans)[i].speed;
    details.push_back({Section::thermal, formatted("fan {}", i),
                       speed ? formatted("{} %", *speed) : std::string(to_string(speed.error()))});
  }
  if (gpu.links && !gpu.links->empty()) {
    const auto active = std::ranges::count_if(*gpu.links, &Link::active);
    details.push_back({Section::fabric, "NVLinks", formatted("{} of {} active", active, gpu.links->size())});
  }
  for (const Process& process : gpu.processes.value_or(std::vector<Process>())) {
    std::vector<std::string> facts{process.user, workload_text(process.workload), process.program,
                                   process.memory ? human_size(static_cast<double>(*process.memory)) : ""};
    std::erase(facts, "");
    details.push_back({Section::load, formatted("process {}", process.pid), join(facts, ", ")});
  }
}

std::vector<Detail> details_of(const Gpu& gpu) {
  std::vector<Detail> details;
  for (const auto& [id, reading] : gpu.entries()) {
    const Field& row = describe(id);
    if (reading) {
      Table::Cell cell = reading_cell(gpu, id);
      if (row.changes == Changes::errors && number_in(*reading) > 0) cell.tone = Tone::warning;
      details.push_back({row.section, std::string(row.name), cell});
    } else if (gpu.answers() && (is_worth_saying(reading.error()) || id == field("cuda.ordinal"))) {
      details.push_back(
          {row.section, std::string(row.name), {formatted("({})", to_string(reading.error())), Tone::faint}});
    }
  }
  add_list_details(details, gpu);
  return details;
}

std::string render_page(const std::string& title, std::span<const Detail> details, const Style& style) {
  std::string text = style.paint(trim(printable(title)), Tone::strong) + '\n';
  for (std::size_t section = 0; section < std::size(section_names); ++section) {
    Table table({{}, {"", Table::Fit::wrap}}, 4);
    for (const Detail& detail : details) {
      if (detail.section == static_cast<Section>(section)) table.add({detail.name, detail.value});
    }
    if (!table.empty())
      text += formatted("\n  {}\n{}", style.paint(section_names[section], Tone::strong), table.render(style));
  }
  return text;
}

bool are_alike(const Gpu& a, const Gpu& b) {
  const auto name = a.get<"name">();
  return a.answers() && b.answers() && name && name == b.get<"name">();
}

std::vector<Detail> common_details(std::span<const Gpu* const> gpus) {
  std::vector<Detail> common = details_of(*gpus.front());
  std::erase_if(common, [](const Detail& detail) { return detail.name.starts_with("process "); });
  for (const Gpu* gpu : gpus.subspan(1)) {
    const auto own = details_of(*gpu);
    std::erase_if(common, [&](const Detail& detail) { return std::ranges::find(own, detail) == own.end(); });
  }
  return common;
}

std::string labels_of(std::span<const Gpu* const> gpus) {
  std::vector<std::string> labels;
  for (const Gpu* gpu : gpus) labels.push_back(short_label(*gpu));
  return join(labels, ", ");
}

}  // namespace

std::string render_details(std::span<const Gpu> gpus, const Style& style) {
  std::vector<std::vector<const Gpu*>> groups;
  for (const Gpu& gpu : gpus) {
    auto group = std::ranges::find_if(groups, [&](const auto& members) { return are_alike(*members.front(), gpu); });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(&gpu);
  }

  std::vector<std::string> pages;
  for (const auto& group : groups) {
    const std::string name = group.front()->get<"name">().value_or("");
    const auto common = group.size() > 1 ? common_details(group) : std::vector<Detail>();
    if (!common.empty())
      pages.push_back(render_page(formatted("Common to GPUs {}  {}", labels_of(group), name), common, style));
    for (const Gpu* gpu : group) {
      auto own = details_of(*gpu);
      std::erase_if(own, [&](const Detail& detail) { return std::ranges::find(common, detail) != common.end(); });
      pages.push_back(render_page(formatted("{}  {}", gpu->label(), name), own, style));
      if (!gpu->instances.empty()) pages.push_back(render_details(gpu->instances, style));
    }
  }
  return join(pages, "\n");
}

}  // namespace gpuscope
