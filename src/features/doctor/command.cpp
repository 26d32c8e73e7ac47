#include "base/text.hpp"
#include "cli/print_machines.hpp"
#include "features/doctor/report.hpp"
#include "model/selection.hpp"

namespace gpuscope::cli {
namespace {

constexpr Option expect_gpus_option{"--expect-gpus", "N", "it is an error unless exactly this many GPUs answer"};

/// Every GPU, whatever the selection: a fault of the machine shows only in the whole.
LoadedMachines load_whole_machines(const Arguments& arguments, const Selection& selection) {
  Request request = diagnosis_request();
  std::ranges::copy(selection.where.fields(), std::back_inserter(request.fields));
  static_cast<void>(must(identifying_fields(selection)));
  if (!arguments.has(from_option)) return {{must(examine(request, system_of(arguments).options()))}};
  return load_recordings(arguments.values(from_option), request);
}

std::vector<Gpu> selected_gpus(const Machine& machine, const Selection& selection) {
  if (machine.gpus.empty()) return {};
  return must(System::of(machine).read({.lists = {.instances = true}, .selection = selection})).gpus;
}

void keep_findings_of(std::span<const Gpu> chosen, Diagnosis& diagnosis) {
  std::erase_if(diagnosis.findings, [&](const Finding& finding) {
    return finding.gpu &&
           std::ranges::none_of(chosen, [&](const Gpu& gpu) { return gpu.get<"index">() == *finding.gpu; });
  });
}

int run_doctor(const Arguments& arguments) {
  const Format format = format_of(arguments);
  const Expectations expected{arguments.integer(expect_gpus_option, 0, most_gpus)};
  const Selection selection = selection_of(arguments);
  const bool launch = arguments.has(launch_option);
  if (launch && arguments.has(from_option)) fail(bad_input("--launch needs the live machine, not --from"));
  const LoadedMachines loaded = load_whole_machines(arguments, selection);

  const auto has_none_selected = [&](const Machine& machine) {
    return !machine.gpus.empty() && selected_gpus(machine, selection).empty();
  };
  if (narrows(selection) && std::ranges::all_of(loaded.machines, has_none_selected))
    fail(failure(ErrorKind::no_match, "no GPU matches, so none was checked"));
  auto diagnoses = diagnose(loaded.machines, expected);
  bool any_error = false;
  for (std::size_t i = 0; i < diagnoses.size(); ++i) {
    auto& findings = diagnoses[i].findings;
    if (narrows(selection)) keep_findings_of(selected_gpus(loaded.machines[i], selection), diagnoses[i]);
    if (launch) add_test_launches(diagnoses[i], system_of(arguments), selected_gpus(loaded.machines[i], selection));
    std::erase_if(findings, [&](const Finding& finding) {
      return std::ranges::count(selection.ignored_findings, finding.id) != 0;
    });
    any_error |= std::ranges::count(findings, Severity::error, &Finding::severity) != 0;
  }
  switch (format) {
    case Format::json: print_json(findings_json(loaded.machines, diagnoses)); break;
    case Format::csv:
      print_csv(loaded.machines, findings_csv(loaded.machines, diagnoses, !arguments.has(no_header_option)));
      break;
    case Format::text:
      print_text(loaded.machines, findings_text(loaded.machines, diagnoses, loaded.fleet, Style::of(stdout)));
      break;
  }
  return loaded.unreadable ? Exit::bad_usage : any_error ? Exit::no : Exit::done;
}

constexpr Option doctor_options[] = {
    expect_gpus_option,
    launch_option.with_help("also run a test kernel on each GPU, which takes 530 MiB of it for a moment")};

constexpr Example doctor_examples[] = {
    {"", "why do the GPUs not work?"},
    {"--expect-gpus 8 --timeout 30s", "a health check for Slurm or Kubernetes"},
    {"--from snapshots/", "a whole cluster, and its odd one out"},
};

}  // namespace

extern const Command doctor_command{.name = "doctor",
                                    .summary = "why the GPUs do not work, and what to do",
                                    .description =
                                        "Checks the driver, CUDA, the environment, each GPU's health and the kernel "
                                        "log, and gives the evidence and the "
                                        "fix for each fault. It works when the driver does not start, crashes or "
                                        "hangs, and exits with 1 if it finds an "
                                        "error. A selection narrows only the findings that concern one GPU.",
                                    .options = {doctor_options, selection_options, source_options, format_options},
                                    .examples = doctor_examples,
                                    .run = run_doctor};

}  // namespace gpuscope::cli
