#include "features/metrics/posix/service.hpp"

#include <csignal>

#include "base/text.hpp"
#include "model/names.hpp"

namespace gpuscope::serve {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr os::Deadline never = os::Deadline::max();

/// Decides when a sampling process starts and ends, and when a sample is too old to serve.
class Supervisor {
 public:
  Supervisor(const Schedule& schedule, Site& site, Log log) : schedule_(schedule), site_(site), log_(log) {}

  [[nodiscard]] int descriptor() const { return process_.descriptor(); }
  [[nodiscard]] os::Deadline next_duty() const { return std::min({start_at_, silent_at_, stale_at_}); }

  [[nodiscard]] Result<void> attend() {
    for (const Report& report : process_.receive()) {
      if (const auto* error = std::get_if<Error>(&report)) {
        if (error->kind == ErrorKind::bad_input && !has_sampled_) return failure(*error);
        give_up(*error);
        break;
      }
      site_.take(report);
      if (const auto* machine = std::get_if<Machine>(&report)) note_sample(*machine);
      if (const auto* xids = std::get_if<XidReport>(&report); xids != nullptr && !xids->codes.empty()) {
        log_(formatted("GPU {}: Xid {}", xids->gpu, xids->codes.back()));
      }
    }
    const auto now = SteadyClock::now();
    const Error silence{ErrorKind::timed_out, "the NVIDIA driver did not answer in time"};
    if (now >= silent_at_) give_up(silence);
    if (now >= stale_at_) withdraw_sample(silence);
    if (now >= start_at_) start();
    return {};
  }

  void start_afresh() {
    site_.forget();
    withdraw_sample({ErrorKind::timed_out, "starting afresh"});
    start();
  }

  void let_go() {
    give_up({ErrorKind::no_driver, "the driver is released until SIGHUP"});
    start_at_ = never;
  }

 private:
  // A GPU that hangs costs one sample an interval or a second, and the schedule then skips a turn.
  [[nodiscard]] std::chrono::nanoseconds longest_gap() const { return 2 * schedule_.interval + 3s; }

  void start() {
    start_at_ = never;
    started_ = SteadyClock::now();
    // Opening the driver, reading the fixed facts and the first sample may each use up the timeout.
    const auto timeout = schedule_.system.options().timeout;
    silent_at_ = timeout == 0s ? never : started_ + 3 * timeout + longest_gap();
    if (const auto started = process_.start(schedule_); !started) give_up(started.error());
  }

  void note_sample(const Machine& machine) {
    has_sampled_ = true;
    silent_at_ = stale_at_ = SteadyClock::now() + longest_gap();
    // Handles do not outlast a reset or a reloaded driver, so a lost GPU calls for a new process. A hung one does not:
    // it comes back by itself, and a new process might hang on it before reaching the others.
    const auto lost = std::ranges::count(machine.gpus, State::lost, &Gpu::state);
    const auto renewal = started_ + (lost == std::ssize(machine.gpus) ? longest_gap() : 60s);
    // Not at once: the Xid that explains the loss comes just behind the sample.
    start_at_ = lost != 0 && schedule_.system.is_live() ? std::max(renewal, SteadyClock::now() + 50ms) : never;
    log_changes();
  }

  void give_up(const Error& error) {
    process_.stop();
    silent_at_ = never;
    start_at_ = SteadyClock::now() + std::clamp<std::chrono::nanoseconds>(schedule_.interval, 1s, 10s);
    withdraw_sample(error);
  }

  void withdraw_sample(const Error& error) {
    stale_at_ = never;
    site_.take(error);
    log_changes();
  }

  void log_changes() {
    auto troubles = site_.troubles();
    if (troubles == logged_) return;
    log_(troubles.empty() ? "every GPU answers" : join(troubles, "; "));
    logged_ = std::move(troubles);
  }

  const Schedule& schedule_;
  Site& site_;
  Log log_;
  SamplingProcess process_;
  SteadyClock::time_point started_;
  os::Deadline start_at_ = SteadyClock::now();
  os::Deadline silent_at_ = never;  ///< The process is given up unless it has sent a sample by then
  os::Deadline stale_at_ = never;   ///< The sample is withdrawn then, though a new process may still be starting
  bool has_sampled_ = false;
  std::vector<std::string> logged_;
};

}  // namespace

Result<void> run_service(const std::string& address, const Schedule& schedule, Site& site, Log log) {
  std::signal(SIGPIPE, SIG_IGN);  // The reader of the log may go.
  constexpr int signals[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1};
  auto server = HttpServer::listen(address, [&](std::string_view path) { return site.page(path); }, signals);
  if (!server) return failure(server.error());
  log(formatted("serving http://{}/metrics", server->address()));

  Supervisor supervisor(schedule, site, log);
  while (true) {
    if (auto attended = supervisor.attend(); !attended) return attended;
    const auto signal = server->serve_until(supervisor.descriptor(), supervisor.next_duty());
    if (signal == SIGTERM || signal == SIGINT) return {};
    if (signal == SIGHUP) supervisor.start_afresh();
    if (signal == SIGUSR1) supervisor.let_go();
  }
}

}  // namespace gpuscope::serve
