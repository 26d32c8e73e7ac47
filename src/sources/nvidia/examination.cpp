#include "sources/nvidia/examination.hpp"

#include <filesystem>

#include "base/units.hpp"
#include "os/child.hpp"
#include "os/host.hpp"
#include "sources/nvidia/cuda/rows.hpp"
#include "sources/nvidia/kernel/driver_files.hpp"
#include "sources/nvidia/kernel/survey.hpp"
#include "sources/nvidia/live_machine.hpp"
#include "sources/recorded/snapshot.hpp"

namespace gpuscope {
namespace {

using Outcome = Startup::Outcome;

// A probe keeps its own deadline where it can, and then needs a moment to tell what did answer.
constexpr std::chrono::milliseconds probe_grace{500};

Startup startup_after(const Error& error) {
  const bool absent = error.kind == ErrorKind::no_driver && error.driver_code == 0;
  return {error.kind == ErrorKind::timed_out ? Outcome::hung
          : absent                           ? Outcome::absent
                                             : Outcome::failed,
          error.driver_code, error.message};
}

std::string path_of_library(os::DriverLibrary which) {
  const auto library = os::SharedLibrary::open(which);
  std::error_code ignored;
  return library ? std::filesystem::weakly_canonical(library->path(), ignored).string() : "";
}

// Each probe answers with a snapshot that holds only its own part.
std::string report_of(Installation part, Machine machine = {}) {
  machine.installation = std::make_shared<const Installation>(std::move(part));
  return snapshot_json(machine, Commands::with_arguments).dump();
}

Result<Machine> read_report(const Result<std::string>& text) {
  const Request all = Request::everything();
  return text.and_then([&](const std::string& json) { return parse_snapshots(json, FieldSet(all.fields), all.lists); })
      .map([](std::vector<Machine> machines) { return std::move(machines.at(0)); });
}

std::string probe_nvml(const Request& request, std::chrono::nanoseconds timeout, bool let_sleep) {
  // Never shut down: that can hang too, and the child is about to end.
  const auto& live = *new LiveMachine(let_sleep);
  auto machine = live.read(request, timeout);
  Startup nvml;
  if (!machine) {
    nvml = startup_after(machine.error());
  } else if (live.nvml().is_open()) {
    nvml.outcome = Outcome::started;
  } else if (!os::SharedLibrary::already_open(os::DriverLibrary::nvml) && !let_sleep) {
    nvml.outcome = Outcome::absent;  // CUDA alone gave the GPUs.
  }
  if (nvml.outcome != Outcome::untried) nvml.library = path_of_library(os::DriverLibrary::nvml);
  return report_of({.nvml = nvml}, std::move(machine).value_or(Machine()));
}

std::string probe_cuda() {
  const auto api = cuda::open();
  Startup cuda = api ? Startup{Outcome::started} : startup_after(api.error());
  cuda.library = path_of_library(os::DriverLibrary::cuda);
  return report_of({.cuda = cuda});
}

/// A probe that crashed or hung has told nothing, so another finds out which file it loaded.
Result<Startup> startup_without_report(const Error& error, os::DriverLibrary which) {
  if (error.kind != ErrorKind::timed_out && error.kind != ErrorKind::driver_failed) return failure(error);
  const auto path = os::run_in_child([which] { return path_of_library(which); }, os::deadline_after(probe_grace));
  return Startup{error.kind == ErrorKind::timed_out ? Outcome::hung : Outcome::crashed, 0, error.message,
                 path.value_or("")};
}

Request without_cuda(Request request) {
  std::erase_if(request.fields, cuda::is_cuda_only);
  return request;
}

}  // namespace

Result<Machine> examine_live(const Request& request, std::chrono::nanoseconds timeout, bool let_sleep) {
  Installation found = kernel::survey();
  const bool asleep = let_sleep && kernel::any_gpu_sleeps();
  const auto launch = [&](std::function<std::string()> probe) {
    const auto deadline = os::deadline_after(timeout.count() == 0 ? timeout : timeout + probe_grace);
    return std::async(std::launch::async, os::run_in_child, std::move(probe), deadline);
  };
  const auto read_gpus = [&](const Request& wanted) {
    return launch([=] { return probe_nvml(wanted, timeout, asleep); });
  };

  // The child of a process that has started CUDA cannot use it, and there is then nothing to find out.
  const bool cuda_runs = cuda::already_open().has_value();
  if (cuda_runs) found.cuda = {Outcome::started, 0, "", path_of_library(os::DriverLibrary::cuda)};
  auto gpus = read_gpus({request.fields, request.lists});
  auto cuda = launch([=] { return asleep || cuda_runs ? report_of({.cuda = found.cuda}) : probe_cuda(); });
  auto cards = launch([=] { return report_of({.cards = asleep ? found.cards : kernel::with_nodes(found.cards)}); });
  // No report is parsed before all are in: a fork must not catch this thread holding a lock.
  const Result<std::string> texts[] = {gpus.get(), cuda.get(), cards.get()};

  auto machine = read_report(texts[0]);
  const auto cuda_report = read_report(texts[1]);
  if (const auto report = read_report(texts[2])) found.cards = report->installation->cards;
  const auto crashed = [](const auto& report) { return !report && report.error().kind == ErrorKind::driver_failed; };
  if (crashed(machine) && crashed(cuda_report)) {  // CUDA may have taken NVML's answers with it.
    machine = read_report(read_gpus(without_cuda({request.fields, request.lists})).get());
  }

  const auto nvml =
      machine ? machine->installation->nvml : startup_without_report(machine.error(), os::DriverLibrary::nvml);
  const auto started = cuda_report ? cuda_report->installation->cuda
                                   : startup_without_report(cuda_report.error(), os::DriverLibrary::cuda);
  if (!nvml || !started) return failure(nvml ? started.error() : nvml.error());
  found.nvml = *nvml;
  found.cuda = *started;

  Machine examined = std::move(machine).value_or(Machine());
  if (kernel::simulated()) examined.origin = Origin::simulated;
  examined.host = os::host_name();
  if (examined.taken_at.empty()) examined.taken_at = timestamp(std::chrono::system_clock::now());
  examined.installation = std::make_shared<const Installation>(std::move(found));
  return examined;
}

}  // namespace gpuscope
