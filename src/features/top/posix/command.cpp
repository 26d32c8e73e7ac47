#include "cli/load_machines.hpp"
#include "features/top/posix/session.hpp"

namespace gpuscope::cli {
namespace {

MonitorThreads follow_one_machine(const System& system, Request request, std::chrono::nanoseconds interval,
                                  MonitorThreads::OnSample on_sample) {
  std::vector<MonitorThreads::Part> parts;
  parts.push_back({system.is_live() ? Monitor::isolated(system, std::move(request), interval)
                                    : Monitor(read_of_system(system, std::move(request), interval), interval)});
  return {std::move(parts), std::move(on_sample)};
}

int run_top(const Arguments& arguments) {
  const auto interval = interval_of(arguments);
  Request request = top::request_for(selection_of(arguments));
  request.max_age = max_age_for(interval);
  const Options options = options_of(arguments);
  const System* one_machine = names_hosts(arguments) ? nullptr : &system_of(arguments);
  const auto start_sampling = [&](MonitorThreads::OnSample on_sample) -> Result<MonitorThreads> {
    if (one_machine != nullptr) return follow_one_machine(*one_machine, request, interval, std::move(on_sample));
    return MonitorThreads::of_sources(arguments.values(from_option), request, interval, options);
  };
  must(top::run(top::FleetView(interval, one_machine != nullptr), start_sampling));
  return Exit::done;
}

constexpr Example top_examples[] = {{"", "every GPU, once a second"},
                                    {"-i 0,1 --interval 200ms", "two of them, more often"},
                                    {"--hosts lab.txt --interval 5s", "several hosts; Enter opens one"}};

}  // namespace

extern const Command top_command{
    .name = "top",
    .summary = "a live view in the terminal",
    .description =
        "Shows what is wrong and why, and then bars and plots of utilization, memory, power and temperature, how busy "
        "the SMs and tensor cores really are, clocks, PCIe and NVLink traffic, what throttles each GPU, who holds it "
        "and how long top has seen it idle, the queue, the host's load, and the processes. Press ? for the keys, and q "
        "to quit.",
    .options = {only(interval_option), selection_options, source_options},
    .examples = top_examples,
    .run = run_top};

}  // namespace gpuscope::cli
