#include "features/bottleneck/trace_file.hpp"

#include <cmath>
#include <set>

#include "base/encoding.hpp"
#include "base/json_reader.hpp"
#include "model/names.hpp"
#include "os/files.hpp"
#include "sources/recorded/snapshot.hpp"
#include "sources/recorded/trace_mark.hpp"

namespace gpuscope::bottleneck {
namespace {

constexpr std::int64_t trace_version = 1;
constexpr std::string_view subject_names[] = {"machine", "command", "block"};

constexpr double most_seconds = 1e9;
constexpr double most_cpus = 1e5;
constexpr double most_rate = 1e15;
constexpr std::size_t most_columns = 256;
constexpr std::size_t most_in_list = 1024;
constexpr std::size_t most_traced_processes = 1024;

/// To three decimals, and whole numbers without any.
Json short_number(double value) {
  if (std::isnan(value)) return {};
  const double rounded = std::round(value * 1000) / 1000;
  return rounded == std::floor(rounded) || rounded >= 1e4 ? Json(std::llround(rounded)) : Json(rounded);
}

double number_or_unmeasured(const Json& value, std::string_view name, double most) {
  if (value.is_null()) return unmeasured;
  const auto number = value.get<double>();
  if (!number || *number < 0 || *number > most) refuse_value(name, formatted("a number from 0 to {}", most));
  return *number;
}

double measured_number(const Json& value, std::string_view name, double most) {
  if (value.is_null()) refuse_value(name, "a number");
  return number_or_unmeasured(value, name, most);
}

std::int64_t id_number(const Json& value, std::string_view name) {
  return std::llround(measured_number(value, name, std::numeric_limits<std::uint32_t>::max()));
}

/// A record is a list of its members, in order. A later release may add more.
std::span<const Json> members_of(const Json& record, std::string_view name, std::size_t count) {
  if (record.items().size() < count) refuse_value(name, formatted("a list of {} values", count));
  return record.items();
}

template <class Read>
auto read_each(const Json& list, std::string_view name, const Read& read) {
  if (required<Json::Array>(list, name).size() > most_in_list)
    refuse_value(name, formatted("a list of at most {}", most_in_list));
  std::vector<decltype(read(list))> items;
  for (const Json& item : list.items()) items.push_back(read(item));
  return items;
}

Json write_thread(const ThreadSample& thread) {
  return Json::Array{thread.tid, thread.name, std::string(1, thread.state), short_number(thread.cpu),
                     short_number(thread.wait)};
}

ThreadSample read_thread(const Json& json) {
  const auto members = members_of(json, "thread", 5);
  if (members[2].text().size() != 1) refuse_value("state", "one letter");
  return {.tid = id_number(members[0], "tid"),
          .name = required<std::string>(members[1], "name"),
          .state = members[2].text().front(),
          .cpu = measured_number(members[3], "cpu", most_cpus),
          .wait = measured_number(members[4], "wait", most_cpus)};
}

Json write_process(const ProcessSample& process) {
  return Json::Array{process.pid,
                     short_number(process.cpu),
                     short_number(process.system),
                     short_number(std::round(process.read)),
                     short_number(std::round(process.written)),
                     short_number(std::round(process.disk_read)),
                     short_number(std::round(process.disk_written)),
                     json_array(process.threads, write_thread)};
}

ProcessSample read_process(const Json& json) {
  const auto members = members_of(json, "process", 8);
  return {.pid = id_number(members[0], "pid"),
          .cpu = measured_number(members[1], "cpu", most_cpus),
          .system = measured_number(members[2], "system", most_cpus),
          .read = number_or_unmeasured(members[3], "read", most_rate),
          .written = number_or_unmeasured(members[4], "written", most_rate),
          .disk_read = number_or_unmeasured(members[5], "disk_read", most_rate),
          .disk_written = number_or_unmeasured(members[6], "disk_written", most_rate),
          .threads = read_each(members[7], "threads", read_thread)};
}

Json write_job(const JobSample& job) {
  return Json::Array{write_process(job.own), json_array(job.children, write_process),
                     short_number(job.brief_children_cpu), short_number(job.throttled)};
}

JobSample read_job(const Json& json) {
  const auto members = members_of(json, "job", 4);
  return {.own = read_process(members[0]),
          .children = read_each(members[1], "children", read_process),
          .brief_children_cpu = measured_number(members[2], "brief_children_cpu", most_cpus),
          .throttled = number_or_unmeasured(members[3], "throttled", 1)};
}

Json write_tenant(const Tenant& tenant) {
  return Json::Array{tenant.pid, short_number(tenant.load), short_number(tenant.memory)};
}

Tenant read_tenant(const Json& json) {
  const auto members = members_of(json, "tenant", 3);
  return {.pid = id_number(members[0], "pid"),
          .load = number_or_unmeasured(members[1], "load", 100),
          .memory = number_or_unmeasured(members[2], "memory", most_rate)};
}

Json write_gpu(const GpuSample& gpu) {
  return Json::Array{json_array(gpu.values, short_number), json_array(gpu.tenants, write_tenant)};
}

/// For each column of a file, its place in GpuSample::values. Nothing for a field that this release does not use.
using TraceColumns = std::vector<std::optional<std::size_t>>;

TraceColumns read_columns(const Json& names) {
  if (required<Json::Array>(names, "fields").size() > most_columns) refuse_value("fields", "a shorter list");
  TraceColumns columns;
  for (const Json& name : names.items()) {
    const auto found = std::ranges::find(sampled_fields, find_field(required<std::string>(name, "each of fields")));
    columns.push_back(found == sampled_fields.end() ? std::nullopt
                                                    : std::optional<std::size_t>(found - sampled_fields.begin()));
  }
  return columns;
}

GpuSample read_gpu(const Json& json, const TraceColumns& columns) {
  const auto members = members_of(json, "gpu", 2);
  const auto values = members_of(members[0], "readings", columns.size());
  GpuSample gpu;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i]) continue;
    const Field& row = describe(sampled_fields[*columns[i]]);
    gpu.values[*columns[i]] = number_or_unmeasured(values[i], row.name, std::min(row.kind.most, most_rate));
  }
  gpu.tenants = read_each(members[1], "tenants", read_tenant);
  return gpu;
}

Json write_sample(const Sample& sample) {
  return Json::Array{short_number(sample.time), short_number(sample.seconds), short_number(sample.idle_cpus),
                     json_array(sample.gpus, write_gpu), json_array(sample.jobs, write_job)};
}

Sample read_sample(const Json& json, const TraceColumns& columns) {
  const auto members = members_of(json, "sample", 5);
  return {.time = measured_number(members[0], "time", most_seconds),
          .seconds = measured_number(members[1], "seconds", most_seconds),
          .idle_cpus = number_or_unmeasured(members[2], "idle_cpus", most_cpus),
          .gpus = read_each(members[3], "gpus", [&](const Json& gpu) { return read_gpu(gpu, columns); }),
          .jobs = read_each(members[4], "jobs", read_job)};
}

/// Only those that a kept sample has, and the latest if a job restarted very often.
Json write_processes(const Trace& trace) {
  std::set<std::int64_t> seen;
  Json::Array processes;
  for (auto sample = trace.samples.all().rbegin(); sample != trace.samples.all().rend(); ++sample) {
    for (const GpuSample& gpu : sample->gpus) {
      for (const Tenant& tenant : gpu.tenants) {
        const auto found = trace.processes.find(tenant.pid);
        if (found == trace.processes.end() || seen.size() == most_traced_processes) continue;
        if (!seen.insert(tenant.pid).second) continue;
        const TracedProcess& process = found->second;
        processes.emplace_back(Json::Object{{"pid", tenant.pid},
                                            {"user", process.user},
                                            {"command", process.command},
                                            {"job", process.job},
                                            {"launcher", process.launcher},
                                            {"ours", process.is_ours},
                                            {"xla", process.uses_xla},
                                            {"cpus", short_number(process.cpus)},
                                            {"quota", short_number(process.quota)}});
      }
    }
  }
  return processes;
}

std::pair<std::int64_t, TracedProcess> read_traced_process(const Json& json) {
  return {id_number(json["pid"], "pid"),
          {.user = text_at(json, "user"),
           .command = text_at(json, "command"),
           .job = text_at(json, "job"),
           .launcher = member<std::int64_t>(json, "launcher").value_or(0),
           .is_ours = member<bool>(json, "ours").value_or(false),
           .uses_xla = member<bool>(json, "xla").value_or(false),
           .cpus = number_or_unmeasured(json["cpus"], "cpus", most_cpus),
           .quota = number_or_unmeasured(json["quota"], "quota", most_cpus)}};
}

Trace read_header(const Json& header) {
  auto machine = parse_snapshot(header["machine"]);
  if (!machine) throw JsonError{machine.error().message};
  const auto subject = named<Trace::Subject>(text_at(header, "subject"), subject_names);
  if (!subject) refuse_value("subject", "machine, command or block");
  Trace trace{.machine = std::move(*machine),
              .subject = *subject,
              .host_cpus = number_or_unmeasured(header["host_cpus"], "host_cpus", most_cpus)};
  if (trace.machine.gpus.empty()) refuse_value("machine", "one with a GPU");
  for (auto& process : read_each(header["processes"], "processes", read_traced_process))
    trace.processes.insert(std::move(process));
  return trace;
}

Result<void> read_samples(std::string_view text, const Json& header, Trace& trace) {
  const auto columns = read_json("its header is damaged", [&] { return read_columns(header["fields"]); });
  if (!columns) return failure(columns.error());
  const auto count = header["samples"].get<std::int64_t>();
  if (!count) return bad_input("its header is damaged: it does not say how many samples there are");
  const std::size_t units = trace.units().size();
  std::vector<Sample>& samples = trace.samples.all();
  while (!(text = trim(text)).empty()) {
    const std::string where = formatted("sample {} of {} is damaged or cut off", samples.size() + 1, *count);
    const auto json = Json::parse_front(text);
    if (!json) return bad_input("{}: {}", where, json.error().message);
    auto sample = read_json(where, [&] {
      Sample read = read_sample(*json, *columns);
      if (read.gpus.size() != units) refuse_value("gpus", formatted("a list of {}", units));
      if (read.seconds <= 0 || read.start() < -0.01) refuse_value("seconds", "above 0, and no more than the time");
      if (!samples.empty() && read.start() < samples.back().time - 0.01) refuse_value("time", "after the last one");
      return read;
    });
    if (!sample) return failure(sample.error());
    samples.push_back(std::move(*sample));
  }
  if (std::ssize(samples) != *count)
    return bad_input("it has {}, and its header says {}", counted(samples.size(), "sample"), *count);
  return {};
}

}  // namespace

std::string trace_text(const Trace& trace) {
  const Json header = Json::Object{{std::string(trace_mark), trace_version},
                                   {"subject", name_of(trace.subject, subject_names)},
                                   {"samples", trace.samples.all().size()},
                                   {"fields", json_array(sampled_fields, [](FieldId id) { return describe(id).name; })},
                                   {"host_cpus", short_number(trace.host_cpus)},
                                   {"processes", write_processes(trace)},
                                   {"machine", snapshot_json(trace.machine, Commands::program_only)}};
  std::string text = header.dump() + '\n';
  for (const Sample& sample : trace.samples.all()) text += write_sample(sample).dump() + '\n';
  return text;
}

Result<Trace> parse_trace(std::string_view text) {
  text = trim(text);
  if (text.empty()) return bad_input("it is empty");
  if (!starts_as_trace(text)) return bad_input("it is not a trace; 'gpuscope bottleneck -o FILE' writes one");
  const auto header = Json::parse_front(text);
  if (!header) return bad_input("its header is damaged or cut off: {}", header.error().message);
  if ((*header)[trace_mark].get<std::int64_t>() != trace_version)
    return bad_input("its format is not version {}, the one that this release reads", trace_version);
  auto trace = read_json("its header is damaged", [&] { return read_header(*header); });
  if (!trace) return trace;
  if (const auto read = read_samples(text, *header, *trace); !read) return failure(read.error());
  return trace;
}

Result<Trace> load_trace(const std::string& path) {
  auto bytes = os::read_file(path, largest_trace);
  if (!bytes) return failure(bytes.error());
  auto trace = to_utf8(std::move(*bytes)).and_then(parse_trace);
  if (!trace) return bad_input("cannot replay {}: {}", in_quotes(path), trace.error().message);
  trace->machine.recording = path;
  return trace;
}

bool is_trace_file(const std::string& path) { return starts_as_trace(os::read_start(path, trace_mark_within)); }

}  // namespace gpuscope::bottleneck
