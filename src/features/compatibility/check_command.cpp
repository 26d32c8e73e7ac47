#include <gpuscope/architecture.hpp>

#include "base/text.hpp"
#include "features/compatibility/check_json.hpp"
#include "features/compatibility/check_text.hpp"
#include "features/compatibility/public.hpp"

namespace gpuscope::cli {
namespace {

constexpr Option require_option{"--require", "CONDITION", "every GPU must meet it, as in 'cc>=8.0, memory.total>=40GB'",
                                Option::Takes::many};
constexpr Option cuda_option{"--cuda", "VERSION", "judge for a driver that runs up to this CUDA, as in 12.8"};
constexpr Option no_jit_option{"--no-jit", "", "fail code that runs only after the driver has compiled its PTX"};
constexpr Option all_option{"--all", "", "list every file, however many"};

std::optional<Version> cuda_version_of(const Arguments& arguments) {
  const auto text = arguments.value(cuda_option);
  if (!text) return std::nullopt;
  const auto version = Version::parse(trim(*text));
  // Drivers are numbered in the hundreds.
  if (!version || version->part(0) < 1 || version->part(0) > 99) {
    fail(bad_input("--cuda: {} is not a CUDA version such as 12.8", in_quotes(*text)));
  }
  return Version(version->part(0), version->part(1));
}

CheckOptions check_options_of(const Arguments& arguments) {
  CheckOptions options{.cuda = cuda_version_of(arguments)};
  for (const auto& text : arguments.values(require_option)) options.require.add(must(Condition::parse(text)));
  if (arguments.has(require_option) && options.require.empty()) fail(bad_input("--require: the condition is empty"));
  if (arguments.has(launch_option) && arguments.has(from_option))
    fail(bad_input("--launch needs the live machine, not --from"));
  if (arguments.has(launch_option)) options.launch = Launch::always;
  if (!arguments.operands.empty()) return options;

  for (const Option& option : {cuda_option, no_jit_option}) {
    if (arguments.has(option)) fail(bad_input("{} is about files: give a PATH to check", option.long_name()));
  }
  if (options.launch == Launch::never && options.require.empty()) {
    if (arguments.has(from_option) || arguments.has(target_option)) {
      fail(bad_input("no kernel can be launched on a GPU that is elsewhere: give a PATH or --require"));
    }
    options.launch = Launch::if_idle;
  }
  return options;
}

Request request_for(const CheckOptions& options) {
  Request request = options.launch != Launch::never
                        ? check_request()
                        : Request{{field("state"), field("name"), field("compute_cap"), field("cuda_version")}};
  std::ranges::copy(options.require.fields(), std::back_inserter(request.fields));
  return request;
}

void warn_of_impossible_drivers(const CheckReport& report) {
  for (const auto& [platform, files] : report.platforms) {
    const Architecture* architecture = find_architecture(platform.capability);
    if (architecture && platform.cuda < Version::parse(architecture->first_cuda)) {
      warn(formatted("a driver for CUDA {} is older than {}, which came with CUDA {}", platform.cuda->text(),
                     Target{platform.capability}.name(), architecture->first_cuda));
    }
  }
}

int run_check(const Arguments& arguments) {
  CheckOptions options = check_options_of(arguments);
  const LoadedMachines loaded = load_machines_or_targets(arguments, request_for(options), Scope::visible);
  if (!arguments.operands.empty()) options.files = scan(arguments.operands).files;

  const System system = options.launch == Launch::never ? System::of({}) : system_of(arguments);
  const CheckReport report = check(system, loaded.machines, std::move(options));
  if (report.gpus.empty()) warn("no GPU is selected, so nothing can run");
  if (arguments.has(cuda_option)) warn_of_impossible_drivers(report);
  print_answer(arguments, loaded, check_json(report),
               check_text(report, subject_of(arguments, loaded), arguments.has(all_option), Style::of(stdout)));

  if (loaded.unreadable || named_file_unreadable(report.files)) return Exit::bad_usage;
  if (report.verdict == Verdict::jit && arguments.has(no_jit_option)) {
    warn("it runs only after JIT, which --no-jit refuses");
    return Exit::no;
  }
  return report.verdict == Verdict::fails     ? Exit::no
         : report.verdict == Verdict::unknown ? Exit::cannot_tell
                                              : Exit::done;
}

constexpr Option check_own_options[] = {
    require_option,
    launch_option,
    target_option.with_help("judge for these architectures, as in sm_80,sm_120, instead of real GPUs"),
    cuda_option,
    no_jit_option,
    all_option};

constexpr Example check_examples[] = {
    {"build/app", "will it run here?"},
    {".venv", "will every library of an environment?"},
    {"dist/*.whl --target sm_120 --cuda 12.8", "will it run there? Needs no GPU"},
    {"--require 'cc>=8.0, memory.total>=40GB'", "are the GPUs good enough?"},
    {"", "does a kernel run at all?"},
};

}  // namespace

extern const Command check_command{
    .name = "check",
    .operands = "[PATH...]",
    .summary = "will it run on these GPUs?",
    .description =
        "Gives each file a verdict on each visible GPU (runs, jit, fails or unknown), with the reason and the fix. "
        "With no PATH and no requirement, it runs a test kernel on each GPU that is not in use. Exits 1 if "
        "anything fails, and 4 if there is nothing to judge.",
    .options = {check_own_options, selection_options_without_ignore, source_options, format_options},
    .examples = check_examples,
    .run = run_check};

}  // namespace gpuscope::cli
