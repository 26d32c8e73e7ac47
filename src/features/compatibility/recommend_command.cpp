#include <gpuscope/recommend.hpp>

#include "base/text.hpp"
#include "cli/print_machines.hpp"
#include "features/compatibility/path_options.hpp"
#include "features/compatibility/report/json.hpp"
#include "features/compatibility/steps.hpp"
#include "os/environment.hpp"
#include "output/readings.hpp"

namespace gpuscope::cli {
namespace {

constexpr Option python_option{
    "--python", "PYTHON", "for this interpreter or environment (default: the active one), or a version such as 3.12"};
constexpr Option wheel_platform_option{"--platform", "NAME",
                                       "for linux_x86_64, linux_aarch64 or windows (default: this machine's)"};
constexpr Option pypi_option{"--pypi", "", "choose among the builds on PyPI, and not those on PyTorch's own index"};

std::optional<std::string> active_environment() {
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    auto folder = os::environment(variable);
    if (folder && validate(RecommendRequest{.packages = {"torch"}, .python = folder})) return folder;
  }
  return std::nullopt;
}

int run_recommend(const Arguments& arguments) {
  RecommendRequest request{.packages = arguments.operands,
                           .cuda = arguments.value(cuda_option),
                           .driver = arguments.value(driver_release_option),
                           .python = arguments.value(python_option),
                           .platform = arguments.value(wheel_platform_option),
                           .pypi_only = arguments.has(pypi_option)};
  if (!request.python && !arguments.has(from_option) && !arguments.has(target_option)) {
    request.python = active_environment();
  }
  must(validate(request));  // Bad usage is refused before the driver is asked.
  const LoadedMachines loaded = load_machines_or_offer_targets(arguments, recommend_request());
  const Recommendation answer = must(recommend(loaded.machines, request));

  if (arguments.has(json_option)) {
    print_json(joined(json_header(loaded.machines), recommendation_json(answer)));
  } else if (answer.command.empty()) {
    warn(answer.reason);
  } else {
    // The command stands alone on standard output, so that a script can run it.
    print_csv(arguments.has(target_option) ? std::span<const Machine>() : loaded.machines, answer.command + '\n');
    const std::string why = formatted("{} Builds after {} are not known.", answer.reason, answer.table_date);
    std::fputs(formatted("\n{}\n", wrapped(printable(why), 0, Style::of(stderr).width)).c_str(), stderr);
  }
  if (loaded.unreadable) return Exit::bad_usage;
  if (loaded.any_unreachable() || loaded.has(Machine::Status::dead_driver)) return Exit::cannot_ask;
  if (answer.verdict == Verdict::unknown) return Exit::cannot_tell;
  return answer.verdict == Verdict::fails ? Exit::no : Exit::done;
}

constexpr Option recommend_own_options[] = {target_option, cuda_option,           driver_release_option,
                                            python_option, wheel_platform_option, pypi_option};

constexpr Example recommend_examples[] = {{"torch torchvision", "for these GPUs and this driver"},
                                          {"jax --target 'GTX 1080' --driver 535", "for a machine that is elsewhere"},
                                          {"'torch<2.6' --target T4", "within your project's pin"},
                                          {"torch --from snapshots/", "one build for a whole fleet"},
                                          {"cupy --python .venv", "with that environment's installer"}};

}  // namespace

extern const Command recommend_command{
    .name = "recommend",
    .operands = "PACKAGE...",
    .summary = "which build of PyTorch, JAX or CuPy to install",
    .description =
        "Prints the command that installs the newest build of torch, jax, cupy, tensorflow or onnxruntime for the "
        "visible GPUs and their driver, and says why on standard error. It installs nothing. Exits 1 if no build "
        "suits, and 4 if its table of builds is too old to tell.",
    .options = {recommend_own_options, selection_options_without_ignore, source_options, only(json_option)},
    .examples = recommend_examples,
    .run = run_recommend};

}  // namespace gpuscope::cli
