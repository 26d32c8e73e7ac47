#include "features/metrics/posix/site.hpp"

#include <cmath>

#include "base/text.hpp"
#include "features/metrics/labelled_gpu.hpp"
#include "features/metrics/page_data.hpp"
#include "model/names.hpp"

namespace gpuscope::serve {
namespace {

Exposition build_info() {
  Exposition page;
  page.begin("gpuscope_build_info", Exposition::Kind::gauge, "The release of gpuscope");
  page.add(Labels().with("version", release()), 1);
  return page;
}

double to_milliseconds_precision(std::chrono::duration<double> time) { return std::round(time.count() * 1000) / 1000; }

std::string about_host(const Observation& host, const std::string& line) {
  return printable(host.source.empty() ? line : formatted("{}: {}", host.source, line));
}

bool has_lost_devices(const Machine& machine) {
  if (machine.installation && machine.installation->control.access == DeviceNode::Access::blocked) return true;
  return std::ranges::none_of(machine.gpus, is_present) && contains(machine.findings, "no-permission", &Finding::id);
}

void add_fixed_facts(std::vector<Gpu>& gpus, const std::vector<Gpu>& facts) {
  for (Gpu& gpu : gpus) {
    const auto known =
        std::ranges::find(facts, gpu.get<"uuid">(), [](const Gpu& other) { return other.get<"uuid">(); });
    if (!gpu.get<"uuid">() || known == facts.end()) continue;
    for (const auto& [id, reading] : known->entries()) {
      if (describe(id).changes == Changes::fixed && !gpu.reading(id)) gpu.set(id, reading);
    }
    gpu.peers = known->peers;
    add_fixed_facts(gpu.instances, known->instances);
  }
}

}  // namespace

Site::Site(const Schedule& schedule, MetricsOptions metrics, Privacy privacy)
    : metrics_options_(std::move(metrics)), privacy_(privacy), interval_(schedule.interval) {
  for (const Host& host : schedule.hosts) {
    hosts_.emplace_back(host.source, schedule.request.selection.ignored_findings, schedule.expected);
  }
  if (schedule.is_live()) reloads_.emplace();
}

void Site::watch_for_reload(const Machine& machine) {
  if (reloads_ && reloads_->sees_reload(machine)) hosts_.front().add_reload();
}

void Site::take(HostUpdate update) {
  rendered_ = {};
  History& history = hosts_[update.host];
  if (auto* facts = std::get_if<FixedFacts>(&update.content)) {
    facts_ = std::move(facts->machine);
  } else if (auto* machine = std::get_if<Machine>(&update.content)) {
    watch_for_reload(*machine);
    history.add_sample(std::move(*machine), Moment());
  } else if (const auto* xids = std::get_if<XidReport>(&update.content)) {
    history.add_xids(xids->gpu, xids->codes, Moment());
  } else if (auto* none = std::get_if<NoSample>(&update.content)) {
    watch_for_reload(none->evidence);
    history.add_failure(std::move(none->error), none->absence, std::move(none->evidence), Moment());
  }
}

void Site::start_afresh() {
  rendered_ = {};
  for (History& history : hosts_) history.start_afresh();
}

Page Site::page(std::string_view path) {
  if (path == "/metrics") return metrics_page();
  if (path == "/healthz") return health_page();
  if (path == "/livez") return liveness_page();
  if (path == "/") return {200, std::string(page_html), "text/html; charset=utf-8"};
  if (path == "/snapshot") {
    if (!rendered_.snapshot_page) rendered_.snapshot_page = snapshot_page();
    return *rendered_.snapshot_page;
  }
  if (path == "/page.json") {
    const PageOptions options{.privacy = privacy_, .interval = interval_};
    if (!rendered_.data_page) rendered_.data_page.emplace(200, page_data(observations(), options), "application/json");
    return *rendered_.data_page;
  }
  return {404, "gpuscope serves /, /metrics, /healthz, /livez and /snapshot\n"};
}

std::vector<const Observation*> Site::observations() const {
  std::vector<const Observation*> all;
  all.reserve(hosts_.size());
  for (const History& history : hosts_) all.push_back(&history.observation());
  return all;
}

std::vector<std::string> Site::summary() const {
  std::vector<std::string> lines;
  for (const Observation* host : observations()) {
    if (host->error) lines.push_back(about_host(*host, host->error->message));
    for (const Finding& finding : host->machine.findings) {
      const std::string gpu = finding.gpu ? formatted("GPU {}: ", *finding.gpu) : "";
      lines.push_back(about_host(*host, gpu + std::string(finding.id)));
    }
  }
  return lines;
}

std::string Site::metrics_with_timestamp() const {
  Exposition closing = build_info();
  closing.begin("gpuscope_sample_timestamp_seconds", Exposition::Kind::gauge, "When the GPUs were read, in Unix time");
  closing.add({}, to_milliseconds_precision(std::chrono::system_clock::now().time_since_epoch()));
  return metrics_text(observations(), metrics_options_) + closing.text();
}

Page Site::metrics_page() {
  const auto now = std::chrono::steady_clock::now();
  if (rendered_.metrics_page && now - rendered_.aged < std::chrono::milliseconds(10)) return *rendered_.metrics_page;
  if (rendered_.metrics.empty()) rendered_.metrics = metrics_text(observations(), metrics_options_);
  rendered_.aged = now;
  Exposition closing = build_info();
  closing.begin("gpuscope_sample_age_seconds", Exposition::Kind::gauge, "Time since the GPUs were last read");
  for (const History& history : hosts_) {
    const auto sampled = history.last_sampled();
    if (sampled) closing.add(host_labels(history.observation()), to_milliseconds_precision(now - *sampled));
  }
  constexpr std::string_view text_format = "text/plain; version=0.0.4; charset=utf-8";
  return rendered_.metrics_page.emplace(200, rendered_.metrics + closing.text(), text_format);
}

// A container that has lost its devices gets them back when it is started again. No other fault is fixed that way.
Page Site::liveness_page() const {
  const History& history = hosts_.front();
  if (!reloads_ || !has_lost_devices(history.observation().machine)) return {200, "ok\n"};
  if (history.holds_unlogged_error()) {
    return {200, "this process may not open the GPUs, but a restart would forget an Xid that calls for a reset\n"};
  }
  return {503, "this process may not open the GPUs; start it again\n"};
}

// It tells whether there is anything to monitor.
unsigned Site::health_status() const {
  const auto has_gpu = [](const Observation* host) { return std::ranges::any_of(host->machine.gpus, is_present); };
  return std::ranges::any_of(observations(), has_gpu) ? 200 : 503;
}

Page Site::health_page() const {
  std::vector<std::string> lines;
  for (const Observation* host : observations()) {
    const std::vector<Finding> findings = privacy_.findings(*host);
    if (host->error && findings.empty()) lines.push_back(about_host(*host, privacy_.error_message(*host)));
    for (const Finding& finding : findings) {
      const std::string gpu = finding.gpu ? formatted("GPU {}: ", *finding.gpu) : "";
      const std::string_view severity = name_of(finding.severity, severity_names);
      lines.push_back(about_host(*host, formatted("{}{} {}: {}", gpu, severity, finding.id, finding.message)));
    }
  }
  return {health_status(), (lines.empty() ? "ok" : join(lines, "\n")) + '\n'};
}

// A dead driver has a snapshot too, from which doctor can tell the cause.
Page Site::snapshot_page() const {
  std::string lines;
  for (const Observation* host : observations()) {
    if (host->error && host->machine.status == Machine::Status::read) continue;
    Machine machine = host->machine;
    add_fixed_facts(machine.gpus, facts_.gpus);
    // The sample's GPUs come first among the watched ones.
    for (std::size_t i = 0; i < std::min(machine.gpus.size(), host->gpus.size()); ++i) {
      if (const auto idle = host->gpus[i].idle_seconds) machine.gpus[i].set(field("idle_time"), *idle);
    }
    lines += privacy_.snapshot(std::move(machine)).dump() + '\n';
  }
  if (lines.empty()) return health_page();
  const bool has_sample = std::ranges::any_of(observations(), [](const Observation* host) { return !host->error; });
  return {has_sample ? 200U : 503U, std::move(lines), "application/json"};
}

}  // namespace gpuscope::serve
