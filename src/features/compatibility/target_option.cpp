#include "features/compatibility/public.hpp"

#include <gpuscope/check.hpp>

#include "base/text.hpp"
#include "cli/print_machines.hpp"
#include "features/compatibility/path_options.hpp"
#include "features/compatibility/steps.hpp"
#include "output/csv.hpp"

namespace gpuscope::cli {

LoadedMachines load_machines_or_targets(const Arguments& arguments, Request request, Scope scope) {
  if (!arguments.has(target_option)) return load_machines(arguments, std::move(request), scope);
  for (const Option& option : {from_option, gpu_option, where_option, visible_option, launch_option}) {
    if (arguments.has(option))
      fail(bad_input("--target stands in for real GPUs, so it does not go with {}", option.long_name()));
  }
  return {{must(machine_for_target_list(join(arguments.values(target_option), ",")))}};
}

LoadedMachines load_machines_or_offer_targets(const Arguments& arguments, Request request) {
  try {
    return load_machines_or_targets(arguments, std::move(request), Scope::visible);
  } catch (Failure& failure) {
    const ErrorKind kind = failure.error.kind;
    if (kind == ErrorKind::no_driver || kind == ErrorKind::no_gpu) {
      failure.error.message += "; --target names a GPU that is elsewhere";
    }
    const auto is_model = [](const std::string& name) { return machine_for_target_list(name).has_value(); };
    if (kind == ErrorKind::bad_input && std::ranges::any_of(arguments.values(gpu_option), is_model))
      failure.error.message += "; --target takes a model's name";
    throw;
  }
}

Subject subject_of(const Arguments& arguments, const LoadedMachines& loaded) {
  return arguments.has(target_option) ? Subject::target : loaded.fleet ? Subject::gpu_of_fleet : Subject::gpu;
}

std::optional<LoadedMachines> load_machines_if_any(const Arguments& arguments, Request request, Scope scope) {
  try {
    return load_machines(arguments, std::move(request), scope);
  } catch (const Failure& failure) {
    if (failure.error.kind != ErrorKind::no_driver && failure.error.kind != ErrorKind::no_gpu) throw;
    warn(failure.error.message);
    return std::nullopt;
  }
}

void print_answer(const Arguments& arguments, const LoadedMachines& loaded, Json::Object document,
                  const std::string& text) {
  // Nobody takes a target for a real GPU, so it needs no label.
  const auto labelled = arguments.has(target_option) ? std::span<const Machine>() : loaded.machines;
  switch (format_of(arguments)) {
    case Format::json: return print_json(joined(json_header(loaded.machines), std::move(document)));
    case Format::csv:
      return print_csv(
          labelled, rows_csv(*Json(std::move(document))["gpus"].as<Json::Array>(), !arguments.has(no_header_option)));
    case Format::text: return print_text(labelled, text);
  }
}

}  // namespace gpuscope::cli
