#include <pugixml.hpp>

#include "base/text.hpp"
#include "model/names.hpp"
#include "model/products.hpp"
#include "sources/recorded/dump.hpp"
#include "sources/recorded/dump_rows.hpp"
#include "sources/recorded/snapshot.hpp"

namespace gpuscope {
namespace {

// A GPU takes at most 70 KiB, most of it the list of its clocks.
constexpr std::size_t largest_dump_mib = 32;
constexpr std::size_t most_dumped_instances = 64;

struct Sum {
  FieldId result, first, second;
};

// What NVML counts as one, and newer dumps give only in parts. A sum may use those above it.
#define GPUSCOPE_SUM(prefix, result, first, second) \
  Sum { field(prefix result), field(prefix first), field(prefix second) }
constexpr Sum sums[] = {GPUSCOPE_SUM("ecc.errors.uncorrected.volatile.", "sram", "sram.parity", "sram.secded"),
                        GPUSCOPE_SUM("ecc.errors.uncorrected.aggregate.", "sram", "sram.parity", "sram.secded"),
                        GPUSCOPE_SUM("ecc.errors.uncorrected.volatile.", "total", "sram", "dram"),
                        GPUSCOPE_SUM("ecc.errors.uncorrected.aggregate.", "total", "sram", "dram"),
                        GPUSCOPE_SUM("ecc.errors.corrected.volatile.", "total", "sram", "dram"),
                        GPUSCOPE_SUM("ecc.errors.corrected.aggregate.", "total", "sram", "dram")};

void add_sums(Gpu& gpu) {
  for (const auto& [result, first, second] : sums) {
    const auto a = as<std::int64_t>(gpu.reading(first));
    const auto b = as<std::int64_t>(gpu.reading(second));
    if (gpu.reading(result) || gpu.reading(first) == no_reading(Reason::not_recorded)) continue;
    std::int64_t sum = 0;
    const bool known = a && b && !__builtin_add_overflow(*a, *b, &sum);
    gpu.set(result, known ? Reading<Value>(sum) : no_reading(!a ? a.error() : !b ? b.error() : Reason::implausible));
  }
}

void add_event_mask(Gpu& gpu) {
  constexpr FieldId by_bit[] = {field("clocks_event_reasons.gpu_idle"),
                                field("clocks_event_reasons.applications_clocks_setting"),
                                field("clocks_event_reasons.sw_power_cap"),
                                field("clocks_event_reasons.hw_slowdown"),
                                field("clocks_event_reasons.sync_boost"),
                                field("clocks_event_reasons.sw_thermal_slowdown"),
                                field("clocks_event_reasons.hw_thermal_slowdown"),
                                field("clocks_event_reasons.hw_power_brake_slowdown")};
  unsigned mask = 0;
  for (std::size_t bit = 0; bit < std::size(by_bit); ++bit) {
    if (gpu.reading(by_bit[bit]) == Value(true)) mask |= 1U << bit;
  }
  if (gpu.reading(by_bit[0])) gpu.set(field("clocks_event_reasons.active"), formatted("0x{:016X}", mask));
}

// The same signs as on the live machine: the GPU says that it is lost, or fails both of two basic calls.
State state_in_dump(const Gpu& gpu) {
  const auto memory = gpu.reading(field("memory.used"));
  const auto pstate = gpu.reading(field("pstate"));
  const auto lost = no_reading(Reason::gpu_lost);
  const auto failed = no_reading(Reason::driver_error);
  const bool is_lost = memory == lost || pstate == lost || (memory == failed && pstate == failed);
  return is_lost ? State::lost : State::ok;
}

Gpu read_rows(pugi::xml_node node) {
  Gpu gpu;
  for (const dump::Row& row : dump::rows()) {
    const auto element = node.first_element_by_path(row.path);
    if (!element.empty() && !gpu.reading(row.id)) {
      gpu.set(row.id, dump::decode(element.child_value(), describe(row.id).kind, row.form));
    }
  }
  return gpu;
}

Reading<std::int64_t> number_in_child(pugi::xml_node node, const char* name, const Kind& kind = rows::number) {
  return as<std::int64_t>(dump::decode(node.child_value(name), kind));
}

Reading<std::vector<Process>> dumped_processes(pugi::xml_node list) {
  if (list.empty()) return no_reading(Reason::not_recorded);
  if (const auto text = trim(list.child_value()); !text.empty()) {
    if (const auto why_left_out = dump::decode(text, rows::text); !why_left_out)
      return no_reading(why_left_out.error());
  }
  std::vector<Process> processes;
  for (const auto node : list.children("process_info")) {
    const auto pid = number_in_child(node, "pid");
    if (!pid) continue;
    const std::string_view type = node.child_value("type");  // C, G, M for MPS, or several as in C+G
    const auto command = as<std::string>(dump::decode(node.child_value("process_name"), rows::text)).value_or("");
    // A Windows path may hold spaces. On Linux a space starts the arguments of a program that sets its own title.
    const bool windows_path = command.find('\\') != std::string::npos && !command.starts_with('/');
    Process& process =
        processes.emplace_back(Process{.pid = *pid,
                                       .program = windows_path ? command : command.substr(0, command.find(' ')),
                                       .command = command,
                                       .compute = trim(type) != "G",
                                       .graphics = type.find('G') != std::string_view::npos,
                                       .memory = number_in_child(node, "used_memory", rows::bytes)});
    if (const auto id = number_in_child(node, "gpu_instance_id")) process.gpu_instance = *id;
    if (const auto id = number_in_child(node, "compute_instance_id")) process.compute_instance = *id;
  }
  return processes;
}

Gpu dumped_instance(pugi::xml_node node, const Gpu& gpu) {
  Gpu instance = read_rows(node);
  if (!instance.is_instance()) instance.set(field("mig.index"), std::ssize(gpu.instances));
  for (const FieldId id : {field("index"), field("state"), field("name"), field("compute_cap"), field("pci.bus_id"),
                           field("driver_version"), field("cuda_version"), field("compute_mode")}) {
    instance.set(id, gpu.reading(id));
  }
  instance.inferred = gpu.inferred;
  instance.processes = gpu.processes;
  if (instance.processes) {
    std::erase_if(*instance.processes, [&](const Process& process) {
      return process.gpu_instance != instance.get<"mig.gpu_instance">().value_or(-1) ||
             process.compute_instance != instance.get<"mig.compute_instance">().value_or(-1);
    });
  }
  return instance;
}

Gpu dumped_gpu(pugi::xml_node node, std::int64_t index, const Lists& lists) {
  Gpu gpu = read_rows(node);
  gpu.set(field("index"), index);
  gpu.set_state(state_in_dump(gpu));
  if (!gpu.get<"pci.bus_id">()) {
    gpu.set(field("pci.bus_id"), dump::decode(node.attribute("id").value(), rows::text, dump::Form::bus_id));
  }
  if (const auto capability =
          infer_capability(gpu.get<"pci.device_id">().value_or(""), gpu.get<"name">().value_or(""))) {
    gpu.set(field("compute_cap"), capability->version());
    gpu.inferred.push_back(field("compute_cap"));
  }
  add_sums(gpu);
  add_event_mask(gpu);
  if (lists.processes) gpu.processes = dumped_processes(node.child("processes"));
  for (const auto part : node.child("mig_devices").children("mig_device")) {
    if (!lists.instances || gpu.instances.size() == most_dumped_instances) break;
    gpu.instances.push_back(dumped_instance(part, gpu));
  }
  return gpu;
}

// So that a fleet of dumps takes no more memory than one of snapshots.
Gpu with_only(Gpu gpu, const FieldSet& wanted) {
  Gpu kept;
  for (const auto& [id, reading] : gpu.entries()) {
    if (wanted.contains(id) || id == field("index") || id == field("mig.index")) kept.set(id, reading);
  }
  kept.inferred = std::move(gpu.inferred);
  kept.processes = std::move(gpu.processes);
  for (Gpu& instance : gpu.instances) kept.instances.push_back(with_only(std::move(instance), wanted));
  return kept;
}

// The text starts at the root element, so a DOCTYPE and its entities are never even seen.
Result<Machine> parse_dump(std::string_view text, std::size_t first_line, const FieldSet& wanted, const Lists& lists) {
  if (text.size() > largest_dump_mib << 20)
    return bad_input("the dump is larger than the limit of {} MiB", largest_dump_mib);
  pugi::xml_document document;
  const auto parsed = document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    return bad_input("the dump is damaged at line {} ({}); make it again with 'nvidia-smi -q -x'",
                     first_line + std::ranges::count(text.substr(0, parsed.offset), '\n'), lower(parsed.description()));
  }
  Machine machine;
  for (const auto node : document.document_element().children("gpu")) {
    if (machine.gpus.size() == most_gpus) return bad_input("it has more than the limit of {} GPUs", most_gpus);
    machine.gpus.push_back(with_only(dumped_gpu(node, std::ssize(machine.gpus), lists), wanted));
  }
  if (machine.gpus.empty()) return bad_input("the dump holds no <gpu>; make it with 'nvidia-smi -q -x'");
  return machine;
}

}  // namespace

Result<std::vector<Machine>> parse_dumps(std::string_view text, const FieldSet& wanted, const Lists& lists) {
  constexpr std::string_view last_tag = "</nvidia_smi_log>";
  std::vector<Machine> machines;
  std::size_t line = 1;
  const auto take = [&](std::size_t size) {
    const auto taken = text.substr(0, size);
    line += std::ranges::count(taken, '\n');
    text.remove_prefix(taken.size());
    return taken;
  };
  while (true) {
    if (take(text.find(dump_mark)).find(snapshot_mark) != std::string_view::npos) return mixed_formats();
    if (text.empty()) return machines;
    const auto end = text.find(last_tag);
    if (end == std::string_view::npos) {
      return bad_input("the dump is cut short: it lacks its last line, {}; make it again with 'nvidia-smi -q -x'",
                       last_tag);
    }
    const std::size_t first_line = line;
    auto machine = parse_dump(take(end + last_tag.size()), first_line, wanted, lists);
    if (!machine) return failure(machine.error());
    machines.push_back(std::move(*machine));
  }
}

}  // namespace gpuscope
