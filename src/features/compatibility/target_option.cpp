#include "features/compatibility/public.hpp"

#include <gpuscope/check.hpp>

#include "base/text.hpp"
#include "output/csv.hpp"

namespace gpuscope::cli {

Sight look_or_imagine(const Arguments& arguments, Request request, Scope scope) {
  if (!arguments.has("--target")) return look(arguments, std::move(request), scope);
  for (const std::string_view option : {"--from", "--gpu", "--where", "--visible", "--launch"}) {
    if (arguments.has(option)) fail(bad_input("--target stands in for real GPUs, so it does not go with {}", option));
  }
  return {{imagine(must(parse_targets(join(arguments.values("--target"), ","))))}};
}

Subject subject_of(const Arguments& arguments, const Sight& sight) {
  return arguments.has("--target") ? Subject::target : sight.fleet ? Subject::gpu_of_fleet : Subject::gpu;
}

std::optional<Sight> look_if_any_gpu(const Arguments& arguments, Request request, Scope scope) {
  try {
    return look(arguments, std::move(request), scope);
  } catch (const Failure& failure) {
    if (failure.error.kind != ErrorKind::no_driver && failure.error.kind != ErrorKind::no_gpu) throw;
    warn(failure.error.message);
    return std::nullopt;
  }
}

void print_answer(const Arguments& arguments, const Sight& sight, Json::Object document, const std::string& text) {
  // Nobody takes a target for a real GPU, so it needs no label.
  const auto labelled = arguments.has("--target") ? std::span<const Machine>() : sight.machines;
  switch (format_of(arguments)) {
    case Format::json: return print_json(joined(json_header(sight.machines), std::move(document)));
    case Format::csv:
      return print_csv(labelled,
                       rows_csv(*Json(std::move(document))["gpus"].as<Json::Array>(), !arguments.has("--no-header")));
    case Format::text: return print_text(labelled, text);
  }
}

}  // namespace gpuscope::cli
