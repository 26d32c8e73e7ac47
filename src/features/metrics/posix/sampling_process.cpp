#include "features/metrics/posix/sampling_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <gpuscope/sampler.hpp>
#include <map>
#include <thread>

#include "base/text.hpp"
#include "sources/nvidia/nvml/events.hpp"
#include "sources/recorded/snapshot.hpp"

namespace gpuscope::serve {
namespace {

// Each report is a line that starts with one of these.
enum Tag : char { facts_tag = 'F', sample_tag = 'S', xid_tag = 'X', error_tag = 'E' };

constexpr std::size_t most_stuck_children = 4;
constexpr std::chrono::milliseconds xid_patience(250);

std::string report_line(Tag tag, const Result<Machine>& machine) {
  if (machine) return char{tag} + to_snapshot(*machine, {.full_commands = true, .one_line = true});
  return formatted("{}{} {}\n", char{error_tag}, static_cast<int>(machine.error().kind),
                   printable(machine.error().message));
}

Request fixed_facts_request(const Selection& selection) {
  Request request{all_fields(), {.instances = true, .peers = true}, selection};
  std::erase_if(request.fields,
                [](FieldId id) { return describe(id).changes != Changes::fixed || initialises_cuda(id); });
  request.fields.push_back(field("state"));
  return request;
}

std::string xid_lines(const Machine& machine, std::map<std::int64_t, nvml::XidListener>& listeners) {
  for (const Gpu& gpu : machine.gpus) {
    const auto index = gpu.get<"index">();
    if (index && gpu.get<"state">() == "ok") listeners.try_emplace(*index, *index);
  }
  std::string lines;
  for (auto& [index, listener] : listeners) {
    const auto codes = listener.collect(os::deadline_after(xid_patience));
    if (!codes) continue;
    lines += char{xid_tag} + std::to_string(index);
    for (const std::int64_t code : *codes) lines += ' ' + std::to_string(code);
    lines += '\n';
  }
  return lines;
}

void sample_for_ever(const Schedule& schedule, const os::Descriptor& pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGTERM, SIG_DFL);
  for (const int for_the_server : {SIGINT, SIGHUP, SIGUSR1}) std::signal(for_the_server, SIG_IGN);

  auto machine = schedule.system.read(fixed_facts_request(schedule.request.selection));
  if (!pipe.write_all(report_line(facts_tag, machine))) return;
  Sampler sampler(schedule.system, schedule.request, schedule.interval);
  std::map<std::int64_t, nvml::XidListener> listeners;
  while (machine) {
    std::this_thread::sleep_until(sampler.due());
    machine = sampler.sample();
    const bool has_driver = machine && schedule.system.is_live();
    if (!pipe.write_all(report_line(sample_tag, machine) + (has_driver ? xid_lines(*machine, listeners) : ""))) return;
  }
}

Report parse_report(std::string_view line) {
  const std::string_view rest = line.substr(1);
  if (line.front() == facts_tag || line.front() == sample_tag) {
    static const Request all = Request::everything();
    auto machines = parse_snapshots(rest, FieldSet(all.fields), all.lists);
    if (!machines) return Error{ErrorKind::driver_failed, machines.error().message};
    return line.front() == facts_tag ? Report(FixedFacts{std::move(machines->front())}) : std::move(machines->front());
  }
  const auto words = split(rest, ' ');
  const std::int64_t number = parse_integer(words.front()).value_or(0);
  if (line.front() == error_tag) {
    return Error{static_cast<ErrorKind>(number), std::string(rest.substr(words.front().size() + 1))};
  }
  XidReport report{number, {}};
  for (const auto code : std::span(words).subspan(1)) report.codes.push_back(parse_integer(code).value_or(0));
  return report;
}

}  // namespace

Result<void> SamplingProcess::start(const Schedule& schedule) {
  stop();
  if (dying_.size() >= most_stuck_children) {
    return failure(ErrorKind::timed_out, "earlier sampling processes are still stuck in the NVIDIA driver");
  }
  auto child = os::fork_child([&](const os::Descriptor& pipe) { sample_for_ever(schedule, pipe); });
  if (!child) return failure(child.error());
  fcntl(child->output.number(), F_SETFL, O_NONBLOCK);
  child_ = std::move(*child);
  return {};
}

void SamplingProcess::stop() {
  if (child_) {
    kill(child_->pid, SIGKILL);
    dying_.push_back(child_->pid);
  }
  child_.reset();
  unread_.clear();
}

std::vector<Report> SamplingProcess::receive() {
  std::erase_if(dying_, [](pid_t pid) { return waitpid(pid, nullptr, WNOHANG) != 0; });
  std::vector<Report> reports;
  if (!child_) return reports;
  char block[64 * 1024];
  const ssize_t size = read(descriptor(), block, sizeof block);
  if (size == 0) reports.emplace_back(Error{ErrorKind::driver_failed, "the sampling process crashed or was killed"});
  if (size > 0) unread_.append(block, size);
  for (auto end = unread_.find('\n'); end != std::string::npos; end = unread_.find('\n')) {
    reports.push_back(parse_report(std::string_view(unread_).substr(0, end)));
    unread_.erase(0, end + 1);
  }
  return reports;
}

}  // namespace gpuscope::serve
