// The C API for inspect, check and arch.
#include <gpuscope/check.hpp>

#include "base/text.hpp"
#include "capi/boundary.hpp"
#include "features/compatibility/check_json.hpp"
#include "model/names.hpp"
#include "os/paths.hpp"

namespace gpuscope::c {
namespace {

Inspection inspect_all(const char* const* paths, std::size_t count) {
  std::vector<std::filesystem::path> files;
  for (std::size_t i = 0; i < count; ++i) {
    if (paths == nullptr || paths[i] == nullptr) refuse(GPUSCOPE_NULL_ARGUMENT, "a path is NULL");
    files.push_back(os::path_of(paths[i]));
  }
  Inspection inspection = inspect(files);
  for (const CodeFile& file : inspection.files) {
    if (file.named && !file.problem.empty())
      refuse(GPUSCOPE_BAD_INPUT, formatted("{}: {}", in_quotes(file.path), file.problem));
  }
  return inspection;
}

Machine visible_part(const System& system, Request request) {
  request.selection.visible = system.is_live();
  return need(system.read(request));
}

}  // namespace

extern "C" {

GPUSCOPE_API gpuscope_status gpuscope_open_targets(const char* targets, gpuscope_system** system) {
  return guarded({targets, system},
                 [&] { *system = new gpuscope_system{System::of(machine_for_targets(need(parse_targets(targets))))}; });
}

GPUSCOPE_API gpuscope_status gpuscope_test_launch(const gpuscope_device* device) {
  return guarded({device},
                 [&] { need(test_launch(device->system(), read_device(*device, check_request()).gpus.front())); });
}

GPUSCOPE_API gpuscope_status gpuscope_inspect(const char* const* paths, size_t count, char** json) {
  return guarded({json}, [&] { hand_out(inspection_json(inspect_all(paths, count)), json); });
}

GPUSCOPE_API gpuscope_status gpuscope_check(const gpuscope_system* system, const char* const* paths, size_t count,
                                            const char* require, const char* cuda, unsigned flags,
                                            gpuscope_verdict* verdict, char** json) {
  return guarded({system, verdict}, [&] {
    CheckOptions options{.require = condition_of(require),
                         .launch = (flags & GPUSCOPE_LAUNCH) != 0 ? Launch::always : Launch::never};
    if (count == 0 && require == nullptr && options.launch == Launch::never) options.launch = Launch::if_idle;
    if (options.launch != Launch::never && !system->is_live())
      refuse(GPUSCOPE_BAD_INPUT, "a recording cannot launch a kernel");
    if (cuda != nullptr) options.cuda = Version::parse(cuda);
    if (cuda != nullptr && !options.cuda)
      refuse(GPUSCOPE_BAD_INPUT, formatted("{} is not a CUDA version such as 12.8", in_quotes(cuda)));
    if (count > 0) options.files = inspect_all(paths, count).files;

    Request request = check_request();
    std::ranges::copy(options.require.fields(), std::back_inserter(request.fields));
    const Machine machine = visible_part(*system, request);
    const CheckReport report = check(*system, {&machine, 1}, std::move(options));
    static_assert(static_cast<int>(Verdict::fails) == GPUSCOPE_FAILS &&
                  static_cast<int>(Verdict::runs) == GPUSCOPE_RUNS);
    *verdict = static_cast<gpuscope_verdict>(report.verdict);
    hand_out(joined({{"origin", name_of(machine.origin, origin_names)}}, check_json(report)), json);
  });
}

GPUSCOPE_API gpuscope_status gpuscope_arch(const gpuscope_system* system, const char* syntax, unsigned flags,
                                           char** targets) {
  return guarded({system, syntax, targets}, [&] {
    const auto chosen = named<BuildSyntax>(syntax, build_syntax_names);
    if (!chosen) refuse(GPUSCOPE_BAD_INPUT, formatted("{} is not cmake, torch or nvcc", in_quotes(syntax)));
    const auto found = need(targets_of(visible_part(*system, {{field("compute_cap")}})));
    if (found.empty()) refuse(GPUSCOPE_NO_MATCH, "no GPU is visible");
    hand_out(build_targets(found, *chosen, (flags & GPUSCOPE_PTX) != 0), targets);
  });
}

}  // extern "C"
}  // namespace gpuscope::c
