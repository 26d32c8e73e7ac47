#include "sources/recorded/recordings.hpp"

#include <filesystem>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "model/derived.hpp"
#include "os/files.hpp"
#include "os/paths.hpp"
#include "sources/recorded/dump.hpp"
#include "sources/recorded/snapshot.hpp"

namespace gpuscope {
namespace {

// A pipe may bring a whole fleet: this is some 25,000 GPUs.
constexpr std::size_t largest_recording = std::size_t{512} << 20;

Result<std::string> bytes_of(const std::string& source) {
  if (std::error_code error; source == "-" || std::filesystem::exists(os::path_of(source), error) || error) {
    return os::read_file(source, largest_recording);
  }
  std::vector<std::string_view> names;
  for (const auto& [name, snapshot] : shipped_machines()) {
    if (equal_ignoring_case(name, source)) return std::string(snapshot);
    names.push_back(name);
  }
  return bad_input("{} is neither a file nor a shipped machine{}", in_quotes(source), suggestion(source, names));
}

// What people bring in place of a recording, by a phrase in it.
constexpr std::pair<std::string_view, std::string_view> lookalikes[] = {
    {"NVIDIA-SMI has failed", "it holds only nvidia-smi's complaint that it cannot reach the driver"},
    {"Failed to initialize NVML", "it holds only nvidia-smi's complaint that NVML does not start"},
    {"Unable to determine the device handle", "it holds only nvidia-smi's complaint of a lost GPU"},
    {"No devices were found", "it holds only nvidia-smi's complaint that it finds no GPU"},
    {"NVIDIA-SMI ", "it is nvidia-smi's plain text"},
    {"NVSMI LOG", "it is the plain text of 'nvidia-smi -q', without -x"},
    {"(UUID: GPU-", "it is the plain text of 'nvidia-smi -L'"},
    {"</nvidia_smi_log>", "the dump's start is missing"},
    {"DOCTYPE nvidia_smi_log", "the dump is cut short"},
    {"<?xml", "it is XML, but has no <nvidia_smi_log>"},
    {"", "it is neither a snapshot nor a dump"}};

void complete_recorded(Gpu& gpu, const std::string& host, const FieldSet& wanted) {
  if (!gpu.get<"host">()) gpu.set(field("host"), host);
  derive(gpu, wanted);
  for (Gpu& instance : gpu.instances) complete_recorded(instance, host, wanted);
}

}  // namespace

Result<std::vector<Machine>> parse_recording(std::string bytes, const FieldSet& wanted, const Lists& lists) {
  const auto text = to_utf8(std::move(bytes));
  if (!text) return failure(text.error());
  if (trim(*text).empty()) return bad_input("it is empty");
  const bool is_dump =
      std::string_view(*text).substr(0, text->find(snapshot_mark)).find(dump_mark) != std::string::npos;
  auto machines = is_dump ? parse_dumps(*text, wanted, lists) : parse_snapshots(*text, wanted, lists);
  if (!machines || !machines->empty()) return machines;
  const auto* like =
      std::ranges::find_if(lookalikes, [&](auto& row) { return text->find(row.first) != std::string::npos; });
  return bad_input("{}; record the machine with 'gpuscope snapshot' or 'nvidia-smi -q -x'", like->second);
}

Result<std::vector<std::string>> files_of(const std::string& source) {
  std::error_code error;
  if (!std::filesystem::is_directory(os::path_of(source), error)) return std::vector{source};
  std::vector<std::string> files;
  for (const auto& name : os::list_folder(source)) {
    const auto path = os::path_of(source) / os::path_of(name);
    // A FIFO that happens to lie in the folder would block for ever.
    if (!name.starts_with('.') && std::filesystem::is_regular_file(path, error)) files.push_back(os::utf8_of(path));
  }
  if (files.empty()) return bad_input("the folder {} holds no file that can be read", in_quotes(source));
  return files;
}

Result<std::vector<Machine>> load_recording(const std::string& source, const FieldSet& wanted, const Lists& lists) {
  auto bytes = bytes_of(source);
  if (!bytes) return failure(bytes.error());
  const FieldSet needed = with_inputs(wanted);
  auto machines = parse_recording(std::move(*bytes), needed, lists);
  if (!machines) {
    return bad_input("cannot read {}: {}", source == "-" ? "standard input" : in_quotes(source),
                     machines.error().message);
  }
  for (Machine& machine : *machines) {
    machine.recording = source;
    if (machine.host.empty()) machine.host = source == "-" ? "stdin" : os::utf8_of(os::path_of(source).stem());
    for (Gpu& gpu : machine.gpus) complete_recorded(gpu, machine.host, needed);
  }
  return machines;
}

}  // namespace gpuscope
