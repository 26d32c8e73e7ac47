// The one way into check, for the tool and for the C API.
#include <gpuscope/check.hpp>
#include <gpuscope/diagnosis.hpp>

#include "base/text.hpp"
#include "base/without_throwing.hpp"
#include "features/compatibility/ignore.hpp"
#include "features/compatibility/public.hpp"
#include "features/compatibility/steps.hpp"
#include "model/cuda_releases.hpp"

namespace gpuscope {
namespace {

/// CUDA is numbered below this, and drivers above.
constexpr int first_driver_branch = 100;

/// Whether a value of --ignore is what it is for other commands: the ids of findings, joined by commas.
bool names_findings(std::string_view name) {
  return std::ranges::all_of(split(name, ','), [](std::string_view id) { return parse_finding_id(id).has_value(); });
}

Result<void> refuse_options_of_files(const CheckRequest& request) {
  if (request.cuda) return bad_input("--cuda is about files: give a PATH to check");
  if (request.driver) return bad_input("--driver is about files: give a PATH to check");
  if (const auto name = std::ranges::find_if_not(request.ignore, names_findings); name != request.ignore.end()) {
    return bad_input("--ignore is about files, unless it names a finding: give a PATH to check{}",
                     suggestion(*name, finding_ids()));
  }
  if (request.strict) return bad_input("--strict is about files: give a PATH to check");
  if (request.try_import) return bad_input("--import is about an environment: give its PATH, as in .venv");
  return {};
}

Result<CheckOptions> options_for(const System& system, const CheckRequest& request) {
  CheckOptions options;
  const auto driver = parse_driver(request.cuda, request.driver);
  if (!driver) return failure(driver.error());
  options.cuda = driver->cuda;
  options.driver = driver->release;
  for (const std::string& text : request.require) {
    const auto condition = Condition::parse(text);
    if (!condition) return failure(condition.error());
    options.require.add(*condition);
  }
  if (!request.require.empty() && options.require.empty()) return bad_input("--require: the condition is empty");
  if (request.launch && !system.is_live()) {
    return bad_input("--launch needs the live machine: a recording or a target cannot launch a kernel");
  }
  if (request.launch) options.launch = Launch::always;
  if (!request.paths.empty()) {
    options.sites = install_sites_of(request.paths);
    if (request.try_import) options.import_timeout = request.import_timeout;
    const auto has_no_python = [](const InstallSite& site) { return site.python().interpreter.empty(); };
    if (request.try_import && (options.sites.empty() || std::ranges::any_of(options.sites, has_no_python))) {
      return bad_input("--import needs a Python interpreter, or an installed environment that has one");
    }
#ifdef _WIN32
    if (request.try_import) return bad_input("--import is not available on Windows");
#endif
    return options;
  }

  if (const auto refused = refuse_options_of_files(request); !refused) return failure(refused.error());
  if (!request.launch && options.require.empty()) {
    if (!system.is_live()) {
      return bad_input("no kernel can be launched on a GPU that is elsewhere: give a PATH or --require");
    }
    options.launch = Launch::if_idle;
  }
  return options;
}

Request fields_for(const CheckOptions& options, std::span<const std::string> ignore) {
  Request request{
      {field("state"), field("name"), field("compute_cap"), field("cuda_version"), field("driver_version")}};
  if (options.launch != Launch::never || options.import_timeout) request = check_request();
  std::ranges::copy(options.require.fields(), std::back_inserter(request.fields));
  for (const std::string& name : ignore) {
    if (!names_findings(name)) continue;
    for (const auto id : split(name, ',')) request.selection.ignored_findings.emplace_back(*parse_finding_id(id));
  }
  return request;
}

Result<std::vector<Machine>> read_visible(const System& system, Request request) {
  request.selection.visible = system.is_live();
  return system.read(request).map([](Machine machine) { return std::vector{std::move(machine)}; });
}

Result<CheckReport> read_and_check(const System& system, const CheckRequest& request, const MachineReader& reader) {
  auto options = options_for(system, request);
  if (!options) return failure(options.error());
  const Request fields = fields_for(*options, request.ignore);
  const auto machines = reader ? reader(fields) : read_visible(system, fields);
  if (!machines) return failure(machines.error());

  std::vector<std::string> warnings;
  if (!request.paths.empty()) {
    options->files = inspect_as_loaded(request.paths, {system.is_live(), request.observer}).files;
    if (request.strict) options->strict = strict_scope_of(request.paths, *options->files);
    for (const std::string& name : request.ignore) {
      if (options->strict) {
        std::erase_if(options->strict->without_code, [&](const std::string& path) { return glob_matches(name, path); });
      }
      if (!apply_ignore(name, *options->files) && !names_findings(name))
        warnings.push_back(formatted("--ignore {} matches nothing", in_quotes(name)));
    }
  }
  CheckReport report = check(system, *machines, std::move(*options));
  if (report.gpus.empty()) warnings.emplace_back("no GPU is selected, so nothing can run");
  report.warnings = std::move(warnings);
  return report;
}

}  // namespace

Result<GivenDriver> parse_driver(const std::optional<std::string>& cuda, const std::optional<std::string>& driver) {
  if (cuda && driver) return bad_input("give --cuda or --driver, not both");
  GivenDriver given;
  if (cuda) {
    const auto version = Version::parse(trim(*cuda));
    if (!version || version->part(0) < 1 || version->part(0) >= first_driver_branch) {
      const bool is_driver = version && version->part(0) >= first_driver_branch;
      return bad_input("--cuda: {} is not a CUDA version such as 12.8{}", in_quotes(*cuda),
                       is_driver ? "; --driver takes a driver's" : "");
    }
    given.cuda = Version(version->part(0), version->part(1));
  }
  if (driver) {
    const std::string typed = lower(trim(*driver));
    const std::string text =
        typed.ends_with(".x") || typed.ends_with(".xx") ? typed.substr(0, typed.rfind('.')) : typed;
    given.release = Version::parse(text.starts_with('r') ? text.substr(1) : text);  // R535 is NVIDIA's own way.
    if (given.release && given.release->part(0) < 10 * first_driver_branch) given.cuda = cuda_of_driver(*given.release);
    if (!given.cuda) {
      return bad_input("--driver: {} is not a driver's version from 346 on, such as 535.104{}", in_quotes(*driver),
                       given.release && given.release->part(0) < 20 ? "; --cuda takes a CUDA version" : "");
    }
  }
  return given;
}

Result<CheckReport> check(const System& system, const CheckRequest& request, const MachineReader& read_machines) {
  return without_throwing([&] { return read_and_check(system, request, read_machines); });
}

}  // namespace gpuscope
