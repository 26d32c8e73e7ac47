// Walks the layout of a dump, and reads backwards the table by which --from finds each field in one.
#include <map>

#include "base/text.hpp"
#include "features/drop_ins/smi_outputs.hpp"
#include "features/drop_ins/smi_text.hpp"
#include "sources/recorded/dump_layout.hpp"
#include "sources/recorded/dump_rows.hpp"

namespace gpuscope::smi {
namespace {

using Written = dump::Element::Written;

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    switch (letter) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

// Several fields may be read from one element, such as power.draw and power.draw.average. The last row is its own.
std::map<std::string_view, const dump::Row*> rows_by_path() {
  std::map<std::string_view, const dump::Row*> rows;
  for (const dump::Row& row : dump::rows()) {
    const bool borrows = row.id == field("display_mode") ? row.path != std::string_view("display_mode")
                                                         : describe(row.id).name.ends_with(".device_memory");
    if (!borrows) rows[row.path] = &row;
  }
  return rows;
}

// Where it differs from the CSV.
std::string element_text(const Gpu& gpu, const dump::Row& row) {
  const Field& about = describe(row.id);
  std::string text = cell(gpu, row.id, Units::shown);
  if (text.starts_with('[') && text.ends_with(']')) return text.substr(1, text.size() - 2);
  if (!gpu.reading(row.id)) return text;
  if (row.form == dump::Form::licence) return text == "Enabled" ? "Licensed" : "Unlicensed";
  if (row.form == dump::Form::hex && about.section == Section::pci)
    return text.substr(std::min<std::size_t>(2, text.size()));
  if (row.id == field("architecture") && text == "Ada") return "Ada Lovelace";
  if (about.kind.unit == Unit::celsius) return text + " C";
  if (about.kind.unit == Unit::bytes_per_second)
    return formatted("{} KB/s", *as<std::int64_t>(gpu.reading(row.id)) / 1024);
  if (about.name.starts_with("pcie.link.width")) return text + 'x';
  if (about.name.starts_with("remapped_rows.histogram")) return text + " bank(s)";
  return text;
}

// From Hopper and Ada on, the thresholds are given as distances below the highest working temperature.
struct Threshold {
  std::string_view absolute, relative;
  FieldId id;
};
constexpr Threshold thresholds[] = {
    {"gpu_temp_max_threshold", "gpu_temp_max_tlimit_threshold", field("temperature.threshold.shutdown")},
    {"gpu_temp_slow_threshold", "gpu_temp_slow_tlimit_threshold", field("temperature.threshold.slowdown")},
    {"gpu_temp_max_gpu_threshold", "gpu_temp_max_gpu_tlimit_threshold", field("temperature.threshold.max_operating")},
    {"gpu_temp_max_mem_threshold", "gpu_temp_max_mem_tlimit_threshold", field("temperature.threshold.memory")}};

std::string relative_threshold(const Gpu& gpu, FieldId id) {
  const auto threshold = as<std::int64_t>(gpu.reading(id));
  const auto highest =
      id == field("temperature.threshold.memory") ? threshold : gpu.get<"temperature.threshold.max_operating">();
  return threshold && highest ? formatted("{} C", *highest - *threshold) : "N/A";
}

bool has_element(const Gpu& gpu, const dump::Element& element) {
  if (element.written != Written::if_known) return element.written == Written::always;
  const bool relative = gpu.get<"temperature.gpu.tlimit">().has_value();
  for (const Threshold& threshold : thresholds) {
    if (element.tag == threshold.absolute) return !relative;
    if (element.tag == threshold.relative) return relative;
  }
  return gpu.get<"vgpu.licensed">().has_value();
}

class XmlWriter {
 public:
  void line(std::string_view content) { text.append(depth_, '\t').append(content).push_back('\n'); }
  void leaf(std::string_view tag, std::string_view value) {
    line(formatted("<{0}>{1}</{0}>", tag, xml_escaped(value)));
  }

  void open(std::string_view tag, std::string_view attributes = "") {
    line(formatted("<{}{}>", tag, attributes));
    ++depth_;
  }
  void close(std::string_view tag) {
    --depth_;
    line(formatted("</{}>", tag));
  }

  void add_elements(const Gpu& gpu, dump::Elements run, const std::string& parent) {
    while (!run.empty()) {
      const dump::Elements element = dump::take_element(run);
      if (!has_element(gpu, element.front())) continue;
      const std::string tag = element.front().tag;
      if (element.size() == 1 && tag != "accounted_processes") {
        leaf(tag, value_at(gpu, parent + tag, tag));
      } else if (tag == "processes" && !gpu.processes) {
        leaf(tag, "N/A");
      } else {
        open(tag);
        add_members(gpu, element, parent);
        close(tag);
      }
    }
  }

  std::string text;

 private:
  void add_members(const Gpu& gpu, dump::Elements element, const std::string& parent) {
    const std::string tag = element.front().tag;
    if (tag == "processes") {
      for (const Process& process : processes_by_pid(gpu)) add_process(process);
    } else if (tag == "mig_devices") {
      if (gpu.instances.empty()) line("None");
      for (const Gpu& instance : gpu.instances) {
        open("mig_device");
        add_elements(instance, element.subspan(1), "");
        close("mig_device");
      }
    } else {
      add_elements(gpu, element.subspan(1), parent + tag + '/');
    }
  }

  void add_process(const Process& process) {
    const auto id = [](std::optional<std::int64_t> number) { return number ? std::to_string(*number) : "N/A"; };
    open("process_info");
    leaf("gpu_instance_id", id(process.gpu_instance));
    leaf("compute_instance_id", id(process.compute_instance));
    leaf("pid", std::to_string(process.pid));
    leaf("type", type_of(process));
    leaf("process_name", program_of(process));
    leaf("used_memory", process.memory ? mebibytes(process.memory, Units::shown) : "N/A");
    close("process_info");
  }

  [[nodiscard]] std::string value_at(const Gpu& gpu, const std::string& path, std::string_view tag) const {
    const auto* threshold = std::ranges::find(thresholds, tag, &Threshold::relative);
    if (threshold != std::end(thresholds)) return relative_threshold(gpu, threshold->id);
    const auto row = rows_.find(path);
    return row == rows_.end() ? "N/A" : element_text(gpu, *row->second);
  }

  std::map<std::string_view, const dump::Row*> rows_ = rows_by_path();
  std::size_t depth_ = 0;
};

}  // namespace

Request xml_request() {
  Request request{{field("state")}, {.instances = true, .processes = true}};
  for (const dump::Row& row : dump::rows()) request.fields.push_back(row.id);
  return request;
}

std::string xml(const Machine& machine) {
  const Versions versions = versions_of(machine);
  XmlWriter writer;
  writer.text = complaints(machine);
  writer.line(R"(<?xml version="1.0" ?>)");
  writer.line(R"(<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v13.dtd">)");
  writer.open("nvidia_smi_log");
  writer.leaf("timestamp", date_text());
  writer.leaf("driver_version", versions.driver);
  writer.leaf("cuda_version", versions.cuda);
  writer.leaf("attached_gpus", cell(machine.gpus.front(), field("count"), Units::omitted));
  for (const Gpu& gpu : machine.gpus) {
    if (!gpu.answers()) continue;
    writer.open("gpu", formatted(R"( id="{}")", gpu.get<"pci.bus_id">().value_or("N/A")));
    writer.add_elements(gpu, dump::layout(), "");
    writer.close("gpu");
    writer.text += '\n';
  }
  writer.close("nvidia_smi_log");
  return writer.text;
}

}  // namespace gpuscope::smi
