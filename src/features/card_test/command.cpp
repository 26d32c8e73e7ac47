#include <csignal>
#include <filesystem>

#include "base/text.hpp"
#include "cli/host_file.hpp"
#include "cli/print_machines.hpp"
#include "cli/progress_bar.hpp"
#include "features/card_test/attempt.hpp"
#include "features/card_test/fleet/host_list.hpp"
#include "features/card_test/fleet/read_reports.hpp"
#include "features/card_test/fleet/report.hpp"
#include "features/card_test/json.hpp"
#include "features/card_test/judge/judge.hpp"
#include "features/card_test/problems.hpp"
#include "features/card_test/text.hpp"
#include "os/file_kind.hpp"
#include "os/files.hpp"
#include "os/paths.hpp"
#include "os/terminal.hpp"

namespace gpuscope::cli {
namespace {

constexpr Option duration_option{"--duration", "DURATION",
                                 "also hold all the GPUs at full power for this long, with checked results"};
constexpr Option only_option{
    "--only", "ID,...",
    "only these tests: memory, memory-speed, host-copy, peer-copy, arithmetic, arithmetic-speed, sustained",
    Option::Takes::many};
constexpr Option ordered_option{
    "--require", "CONDITION", "fail at once unless the GPUs to be tested meet it, as in 'count=8, name~H100 80GB HBM3'",
    Option::Takes::many};
constexpr Option ordered_count_option{
    "--expect-gpus", "N", "the same as --require count=N; with --replay, how many each host must have tested"};
constexpr Option force_option{"--force", "", "also test a GPU that is in use or reserved, and take its free memory"};
constexpr Option replay_option{
    "--replay", "FILE", "test nothing, but judge and show the reports in this file or folder", Option::Takes::many};
constexpr Option expected_hosts_option{
    "--hosts", "LIST", "with --replay: the hosts that must have a report, as in 'node[01-16]', or a file of them",
    Option::Takes::many};
constexpr Option html_option{"--html", "FILE", "with --replay: also write the verdict as a page to send to a vendor"};
constexpr Option own_host_option{"--host", "NAME",
                                 "the host's name in the report, for a container whose own name is not its node's"};
constexpr Option report_option =
    output_option.with_help("write the JSON to this file, whatever the outcome; %h is the host");
constexpr Option silence_option =
    timeout_option.with_help("fail a GPU that does not answer for this long (default 10s; 0 waits forever)");

volatile std::sig_atomic_t stop_signal = 0;

/// The first Ctrl-C or SIGTERM stops the run, which then still reports. A second ends the process.
void catch_stop_signals() {
  const auto note = [](int signal) {
    stop_signal = signal;
    if (signal == SIGINT) std::signal(SIGINT, SIG_DFL);  // timeout(1) sends its one SIGTERM twice.
  };
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, note) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

/// So that a shell's loop over hosts ends too.
void end_by_stop_signal() {
  if (stop_signal == 0) return;
  std::signal(stop_signal, SIG_DFL);
  std::raise(stop_signal);
}

int status_of(TestVerdict verdict) {
  if (verdict == TestVerdict::incomplete) return Exit::cannot_tell;
  return verdict == TestVerdict::pass ? Exit::done : Exit::no;
}

void print_report(const CardTestReport& report, bool as_json) {
  if (as_json) return print_json(card_test::to_json(report));
  print_text({&report.machine, 1}, card_test::report_text(report, Style::of(stdout)));
}

Result<void> write_report(const std::string& path, const CardTestReport& report) {
  return os::replace_file(path, Json(card_test::to_json(report)).dump(2) + '\n');
}

/// A machine can die under the load, and an earlier pass must not then speak for it. This also finds a file that cannot
/// be written before the run and not after it.
void mark_as_begun(const std::string& path, const std::string& host) {
  std::error_code ignored;
  if (std::filesystem::is_other(os::path_of(path), ignored)) return;  // A pipe takes only one report.
  CardTestReport report = card_test::blank_report();
  report.machine.host = host;
  report.problems.push_back(
      {card_test::not_finished_id, TestVerdict::incomplete,
       "the test began and has not ended: it is still running, was killed, or the machine went down"});
  card_test::judge(report);
  must(write_report(path, report));
}

CardTestOptions test_options_of(const Arguments& arguments) {
  const auto duration = arguments.duration(duration_option);
  if (duration == std::chrono::nanoseconds(0)) fail(bad_input("--duration must be at least 1s"));
  const auto only = arguments.values(only_option);
  CardTestOptions options{.selection = selection_of(arguments),
                          .only = {only.begin(), only.end()},
                          .duration = duration.value_or(std::chrono::nanoseconds(0)),
                          .force = arguments.has(force_option)};
  for (const std::string& text : arguments.values(ordered_option)) options.required.add(must(Condition::parse(text)));
  if (const auto count = arguments.integer(ordered_count_option, 1, most_gpus)) {
    options.required.add(must(Condition::parse(formatted("count={}", *count))));
  }
  return options;
}

card_test::Attempt attempt_with_progress(const System& system, card_test::Plan plan) {
  ProgressBar bar(/*delay=*/std::chrono::milliseconds(0));
  plan.options.on_progress = [&](const CardTestProgress& progress) {
    bar.show(progress.fraction, progress.test);
    return stop_signal == 0;
  };
  return card_test::attempt_plan(system, plan);
}

int test_live_gpus(const Arguments& arguments) {
  for (const Option& option : {expected_hosts_option, html_option}) {
    if (arguments.has(option)) fail(bad_input("{} needs --replay", option.long_name()));
  }
  const auto given_host = arguments.value(own_host_option);
  if (given_host && trim(*given_host).empty()) fail(bad_input("--host needs a name"));
  const std::string host = given_host.value_or(card_test::blank_report().machine.host);
  const System& system = system_of(arguments);
  card_test::Plan plan = must(card_test::make_plan(system, test_options_of(arguments)));
  const auto pattern = arguments.value(report_option);
  const bool to_file = pattern && pattern != "-";
  const std::string path = to_file ? file_for_host(*pattern, host) : "";
  catch_stop_signals();
  if (to_file) mark_as_begun(path, host);

  auto [report, error] = attempt_with_progress(system, std::move(plan));
  if (given_host) report.machine.host = host;
  const auto written = to_file ? write_report(path, report) : Result<void>();
  print_report(report, arguments.has(json_option) || pattern == "-");
  must(written);
  end_by_stop_signal();
  if (error && error->kind != ErrorKind::system) fail(failure(*error));
  // With --json in a pipe, nobody would see why a long test ended at once.
  if (report.gpus.empty()) warn("nothing was tested: " + report.reason);
  return status_of(report.verdict);
}

card_test::FleetOptions fleet_options_of(const Arguments& arguments) {
  card_test::FleetOptions options{.expected_gpus = arguments.integer(ordered_count_option, 1, most_gpus)};
  for (const std::string& list : arguments.values(expected_hosts_option)) {
    auto hosts = card_test::read_host_list(list);
    if (!hosts) fail(bad_input("--hosts: {}", hosts.error().message));
    std::ranges::move(*hosts, std::back_inserter(options.expected_hosts));
  }
  for (const std::string& id : arguments.values(ignore_finding_option)) {
    if (id != "odd-one-out") fail(bad_input("--ignore does not go with --replay, except for odd-one-out"));
    options.compare = false;
  }
  return options;
}

int replay(const Arguments& arguments) {
  for (const Option& option : {duration_option, only_option, ordered_option, force_option, report_option, gpu_option,
                               where_option, visible_option, own_host_option}) {
    if (arguments.has(option)) fail(bad_input("{} does not go with --replay, which runs no test", option.long_name()));
  }
  const card_test::FleetOptions options = fleet_options_of(arguments);
  const auto sources = arguments.values(replay_option);
  auto [hosts, only_report] = card_test::read_reports(sources);
  std::size_t unreadable = 0;
  for (const card_test::TestedHost& host : hosts) {
    if (host.report != card_test::TestedHost::Report::unreadable) continue;
    warn(host.problems.front().message);
    ++unreadable;
  }
  if (unreadable == hosts.size() && options.expected_hosts.empty()) return Exit::bad_usage;

  // A folder gives the same JSON, however many reports it holds.
  const bool names_folder = os::is_folder(sources.front());
  const bool asks_of_hosts =
      arguments.has(expected_hosts_option) || options.expected_gpus || arguments.has(html_option);
  if (only_report && !names_folder && !asks_of_hosts) {
    print_report(*only_report, arguments.has(json_option));
    return status_of(only_report->verdict);
  }

  const card_test::FleetReport fleet = card_test::judge_fleet(std::move(hosts), options);
  if (arguments.has(json_option)) {
    print_json(card_test::fleet_json(fleet));
  } else {
    print_text(card_test::machines_of(fleet), card_test::fleet_text(fleet, Style::of(stdout)));
  }
  if (const auto path = arguments.value(html_option)) must(os::replace_file(*path, card_test::fleet_html(fleet)));
  return unreadable > 0 ? Exit::bad_usage : status_of(fleet.verdict);
}

int run_test(const Arguments& arguments) {
  return arguments.has(replay_option) ? replay(arguments) : test_live_gpus(arguments);
}

constexpr Option test_options[] = {duration_option,       only_option,   ordered_option,  ordered_count_option,
                                   force_option,          report_option, own_host_option, replay_option,
                                   expected_hosts_option, html_option};
constexpr Option test_driver_options[] = {silence_option, json_option};

constexpr Example test_examples[] = {
    {"", "does each GPU compute correctly, and as fast as it should?"},
    {"--require 'count=8, name~H100 80GB HBM3' --duration 10m -o node.json",
     "accept a rented machine, and keep the evidence"},
    {"--replay node.json", "show that evidence as text"},
    {"--replay reports/ --hosts 'node[01-16]' --html fleet.html",
     "one verdict for a cluster, in which like GPUs are compared"},
    {"-i 3 --only memory,arithmetic", "one GPU, and only for wrong results"},
};

}  // namespace

extern const Command test_command{.name = "test",
                                  .summary = "test that the GPUs compute correctly, and as fast as they should",
                                  .description =
                                      "Reserves the GPUs, and in a few seconds tests their memory, their arithmetic in "
                                      "every format, and their copies "
                                      "to the host and to each other. Each speed stands beside what that card should "
                                      "reach. It leaves a GPU that is in "
                                      "use alone, and names every GPU that it left out. It exits with 0 for pass, 1 "
                                      "for slow or fail, 4 for incomplete, and 3 if the driver does not start.",
                                  .options = {test_options, selection_options, test_driver_options},
                                  .examples = test_examples,
                                  .run = run_test};

}  // namespace gpuscope::cli
