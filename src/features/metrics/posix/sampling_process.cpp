#include "features/metrics/posix/sampling_process.hpp"

#include <gpuscope/sampler.hpp>
#include <map>
#include <thread>

#include "base/text.hpp"
#include "sources/nvidia/nvml/events.hpp"
#include "sources/recorded/snapshot.hpp"

namespace gpuscope::serve {
namespace {

constexpr int most_stuck_children = 4;
constexpr std::chrono::milliseconds xid_timeout(250);

Request fixed_facts_request(const Selection& selection) {
  Request request{all_fields(), {.instances = true, .peers = true}, selection};
  std::erase_if(request.fields,
                [](FieldId id) { return describe(id).changes != Changes::fixed || initialises_cuda(id); });
  request.fields.push_back(field("state"));
  return request;
}

void report_xids(const Machine& machine, std::map<std::int64_t, nvml::XidListener>& listeners,
                 const os::Worker::Report& report) {
  for (const Gpu& gpu : machine.gpus) {
    const auto index = gpu.get<"index">();
    if (index && gpu.get<"state">() && gpu.answers()) listeners.try_emplace(*index, *index);
  }
  for (auto& [index, listener] : listeners) {
    const auto codes = listener.collect(os::deadline_after(xid_timeout));
    if (codes) report(Json::Object{{"gpu", index}, {"xids", Json::Array(codes->begin(), codes->end())}});
  }
}

Result<Json> sample_until_failure(const Schedule& schedule, const os::Worker::Report& report) {
  const auto facts = schedule.system.read(fixed_facts_request(schedule.request.selection));
  if (!facts) return failure(facts.error());
  report(Json::Object{{"facts", snapshot_json(*facts, Commands::with_arguments)}});
  Sampler sampler(schedule.system, schedule.request, schedule.interval);
  std::map<std::int64_t, nvml::XidListener> listeners;
  while (true) {
    std::this_thread::sleep_until(sampler.due());
    const auto sample = sampler.sample();
    if (!sample) return failure(sample.error());
    report(Json::Object{{"sample", snapshot_json(*sample, Commands::with_arguments)}});
    if (schedule.system.is_live()) report_xids(*sample, listeners, report);
  }
}

Report parse_report(const Json& progress) {
  if (const auto* codes = progress["xids"].as<Json::Array>()) {
    XidReport report{*progress["gpu"].as<std::int64_t>(), {}};
    for (const Json& code : *codes) report.codes.push_back(*code.as<std::int64_t>());
    return report;
  }
  const bool is_sample = progress["facts"].is_null();
  auto machine = parse_snapshot(progress[is_sample ? "sample" : "facts"]);
  if (!machine) return Error{ErrorKind::driver_failed, machine.error().message};
  return is_sample ? Report(std::move(*machine)) : FixedFacts{std::move(*machine)};
}

}  // namespace

Result<void> SamplingProcess::start(const Schedule& schedule) {
  stop();
  if (os::Worker::dying_children() >= most_stuck_children) {
    return failure(ErrorKind::timed_out, "earlier sampling processes are still stuck in the NVIDIA driver");
  }
  worker_.emplace("the sampling process",
                  [&](const os::Worker::Report& report) { return sample_until_failure(schedule, report); });
  return {};
}

std::vector<Report> SamplingProcess::receive() {
  std::vector<Report> reports;
  if (!worker_) return reports;
  const auto keep = [&](const Json& progress) { reports.push_back(parse_report(progress)); };
  if (const auto end = worker_->poll(std::chrono::steady_clock::now(), keep)) reports.emplace_back(end->error());
  return reports;
}

}  // namespace gpuscope::serve
