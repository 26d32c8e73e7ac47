#include "features/inventory/details.hpp"

#include "base/text.hpp"
#include "model/names.hpp"
#include "model/values.hpp"
#include "output/readings.hpp"

namespace gpuscope {
namespace {

// The other reasons say only that this GPU, driver or recording has no such thing.
bool is_worth_saying(Reason reason) {
  return reason == Reason::no_permission || reason == Reason::implausible || reason == Reason::driver_error ||
         reason == Reason::timed_out;
}

void add_lists(Table& table, const Gpu& gpu, Section section) {
  if (section == Section::thermal && gpu.fans) {
    for (std::size_t i = 0; i < gpu.fans->size(); ++i) {
      const auto& speed = (*gpu.fans)[i].speed;
      table.add({formatted("fan {}", i), speed ? formatted("{} %", *speed) : std::string(to_string(speed.error()))});
    }
  }
  if (section == Section::fabric && gpu.links && !gpu.links->empty()) {
    const auto active = std::ranges::count_if(*gpu.links, &Link::active);
    table.add({"NVLinks", formatted("{} of {} active", active, gpu.links->size())});
  }
  if (section == Section::load && gpu.processes) {
    for (const Process& process : *gpu.processes) {
      std::vector<std::string> facts{process.user, process.program,
                                     process.memory ? human_size(static_cast<double>(*process.memory)) : ""};
      std::erase(facts, "");
      table.add({formatted("process {}", process.pid), join(facts, ", ")});
    }
  }
}

std::string render_section(const Gpu& gpu, Section section, const Style& style) {
  Table table({{}, {"", Table::Fit::wrap}}, 4);
  for (const auto& [id, reading] : gpu.entries()) {
    const Field& row = describe(id);
    if (row.section != section) continue;
    if (reading) {
      Table::Cell cell = reading_cell(gpu, id);
      if (row.changes == Changes::errors && number_in(*reading) > 0) cell.tone = Tone::warning;
      table.add({row.name, cell});
    } else if (gpu.answers() && (is_worth_saying(reading.error()) || id == field("cuda.ordinal"))) {
      table.add({row.name, {formatted("({})", to_string(reading.error())), Tone::faint}});
    }
  }
  add_lists(table, gpu, section);
  return table.empty()
             ? ""
             : formatted("\n  {}\n{}", style.paint(name_of(section, section_names), Tone::strong), table.render(style));
}

}  // namespace

std::string render_details(const Gpu& gpu, const Style& style) {
  const std::string title = formatted("{}  {}", gpu.label(), printable(gpu.get<"name">().value_or("")));
  std::string text = style.paint(trim(title), Tone::strong) + '\n';
  for (std::size_t section = 0; section < std::size(section_names); ++section) {
    text += render_section(gpu, static_cast<Section>(section), style);
  }
  for (const Gpu& instance : gpu.instances) text += '\n' + render_details(instance, style);
  return text;
}

}  // namespace gpuscope
