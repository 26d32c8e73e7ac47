#include "base/text.hpp"
#include "cli/print_machines.hpp"
#include "features/doctor/doctor_request.hpp"
#include "features/doctor/report.hpp"
#include "features/doctor/spreads.hpp"
#include "os/files.hpp"
#include "os/terminal.hpp"

namespace gpuscope::cli {
namespace {

constexpr Option expect_gpus_option{"--expect-gpus", "N", "it is an error unless exactly this many GPUs answer"};
constexpr Option doctor_html_option{"--html", "FILE",
                                    "also write the findings and plots as a page to send to a vendor"};

std::string findings_with_plots(const DoctorReport& report, bool is_fleet) {
  const Style style = Style::of(stdout);
  return (is_fleet ? doctor_spreads_text(report, style) : "") + doctor_text(report, is_fleet, style);
}

int run_doctor(const Arguments& arguments) {
  const Format format = format_of(arguments);
  const DoctorOptions options{.selection = selection_of(arguments),
                              .expected = {arguments.integer(expect_gpus_option, 0, most_gpus)},
                              .launch = arguments.has(launch_option)};
  const bool live = !arguments.has(from_option);
  if (live && os::is_terminal(stderr) && !os::is_terminal(stdin))
    warn("this examines the machine that it runs on; '--from -' reads a report from standard input");
  LoadedMachines loaded;
  if (!live)
    loaded = load_recordings(arguments.values(from_option), must(doctor_request(options)), options_of(arguments));
  for (const Machine& machine : loaded.machines) {
    // These are the reader's remarks on a pasted text. A GPU or driver that does not answer is a finding.
    const bool all_answer = !machine.gpus.empty() && std::ranges::all_of(machine.gpus, &Gpu::answers);
    if (all_answer) std::ranges::for_each(machine.warnings, warn);
  }
  loaded.fleet |= loaded.any_unreachable();
  const DoctorReport report =
      must(live ? doctor(system_of(arguments), options) : doctor(std::move(loaded.machines), options));

  switch (format) {
    case Format::json: print_json(doctor_json(report)); break;
    case Format::csv: print_csv(report.machines, doctor_csv(report, !arguments.has(no_header_option))); break;
    case Format::text: print_text(report.machines, findings_with_plots(report, loaded.fleet)); break;
  }
  if (const auto path = arguments.value(doctor_html_option)) must(os::replace_file(*path, doctor_html(report)));
  if (loaded.unreadable) return Exit::bad_usage;
  if (report.health == Health::failed) return Exit::no;
  return report.health == Health::unknown ? Exit::cannot_tell : Exit::done;
}

constexpr Option doctor_options[] = {
    expect_gpus_option, doctor_html_option,
    launch_option.with_help("also run a test kernel on each GPU, which takes 530 MiB of it for a moment")};

constexpr Example doctor_examples[] = {
    {"", "why do the GPUs not work?"},
    {"--expect-gpus 8 --timeout 30s", "a health check for Slurm or Kubernetes"},
    {"--from issue.md", "what is wrong, by the nvidia-smi output, kernel log or CUDA error in a bug report?"},
    {"--from snapshots/", "a whole cluster, and its odd one out"},
};

}  // namespace

extern const Command doctor_command{
    .name = "doctor",
    .summary = "whether the GPUs are healthy, and if not, why and what to do",
    .description =
        "Checks the driver, CUDA, the environment, each GPU and the kernel log, and gives the evidence and the fix for "
        "each fault. It works when the driver does not start, crashes or hangs. It exits with 1 if it finds an error, "
        "and with 4 if it finds none but a reading failed, or a recording shows too little or has an error that it "
        "does not understand. A selection narrows only the findings that concern one GPU. "
        "It puts no load on the GPUs; 'gpuscope test' does.",
    .options = {doctor_options, selection_options, source_options, format_options},
    .examples = doctor_examples,
    .run = run_doctor};

}  // namespace gpuscope::cli
