#include "sources/nvidia/examination.hpp"

#include <filesystem>
#include <thread>

#include "base/contains.hpp"
#include "base/units.hpp"
#include "health/verdict.hpp"
#include "model/names.hpp"
#include "os/host.hpp"
#include "os/worker.hpp"
#include "sources/nvidia/cuda/cuda_view.hpp"
#include "sources/nvidia/kernel/driver_files.hpp"
#include "sources/nvidia/kernel/survey.hpp"
#include "sources/nvidia/live_machine.hpp"
#include "sources/recorded/snapshot.hpp"

namespace gpuscope {
namespace {

using Outcome = Startup::Outcome;

// A probe keeps its own deadline where it can, and then needs a moment to tell what did answer.
constexpr std::chrono::milliseconds probe_grace{500};
constexpr std::chrono::milliseconds load_lag{1200};

Startup startup_after(const Error& error) {
  Outcome outcome = Outcome::failed;
  if (error.kind == ErrorKind::timed_out) outcome = Outcome::hung;
  if (error.kind == ErrorKind::no_driver && error.driver_code == 0) outcome = Outcome::absent;
  return {outcome, error.driver_code, error.message};
}

std::string path_of_library(os::DriverLibrary which) {
  const auto library = os::SharedLibrary::open(which);
  std::error_code ignored;
  return library ? std::filesystem::weakly_canonical(library->path(), ignored).string() : "";
}

using Parent = os::Worker::Parent;

Json as_message(const Machine& machine) { return snapshot_json(machine, Commands::with_arguments); }

/// A worker whose first message is a snapshot that holds only its own part of the installation.
class Probe {
 public:
  Probe(os::Worker::Job job, std::chrono::nanoseconds timeout, os::Worker::Place place = os::Worker::Place::child)
      : deadline_(os::deadline_after(timeout.count() == 0 ? timeout : start_timeout(timeout) + probe_grace + load_lag)),
        worker_("it", std::move(job), place) {}

  /// It fails only if the worker crashed, hung or could not be started.
  [[nodiscard]] Result<Machine> answer() {
    const auto message = worker_.receive(deadline_);
    return message ? parse_snapshot(*message) : result(deadline_).and_then(parse_snapshot);
  }

  /// What the job returns, once its process is gone.
  [[nodiscard]] Result<Json> result(os::Deadline until) { return worker_.wait(until); }

 private:
  os::Deadline deadline_;
  os::Worker worker_;
};

Machine with_part(Installation part, Machine machine = {}) {
  set_installation(machine, std::make_shared<const Installation>(std::move(part)));
  return machine;
}

Json probe_nvml(Parent& parent, const Request& request, std::chrono::nanoseconds timeout, bool let_sleep) {
  const LiveMachine live(let_sleep);
  auto machine = live.read(request, timeout);
  if (machine && std::ranges::any_of(machine->gpus, health::shows_phantom_load)) {
    std::this_thread::sleep_for(load_lag);
    machine = live.read(request, timeout);
  }
  Startup nvml;
  if (!machine) {
    nvml = startup_after(machine.error());
  } else if (live.nvml().is_open()) {
    nvml.outcome = Outcome::started;
    nvml.seconds = static_cast<int>(live.nvml().start_time() / std::chrono::seconds(1));
  } else if (!os::SharedLibrary::already_open(os::DriverLibrary::nvml) && !let_sleep) {
    nvml.outcome = Outcome::absent;  // CUDA alone gave the GPUs.
  }
  if (nvml.outcome != Outcome::untried) nvml.library = path_of_library(os::DriverLibrary::nvml);
  parent.send(as_message(with_part({.nvml = nvml}, std::move(machine).value_or(Machine()))));
  // Without persistence mode the driver would start all over again for CUDA, so NVML stays open until nobody listens.
  static_cast<void>(parent.receive());
  std::this_thread::sleep_for(probe_grace);  // On a thread, NVML must not shut down while the process exits.
  return {};
}

Json probe_cuda(Parent& parent) {
  const auto api = cuda::open();
  Startup cuda = api ? Startup{Outcome::started} : startup_after(api.error());
  cuda.library = path_of_library(os::DriverLibrary::cuda);
  parent.send(as_message(with_part({.cuda = cuda})));
  return {};
}

Json probe_cards(Parent& parent, const std::vector<Card>& cards, bool let_sleep) {
  parent.send(as_message(with_part({.cards = let_sleep ? cards : kernel::with_nodes(cards)})));
  return {};
}

/// How a library started, by its probe. One that crashed or hung has told nothing, so another finds out which file it
/// is.
Result<Startup> startup_of(const Result<Machine>& answer, Startup Installation::* part, os::DriverLibrary library) {
  if (answer) return *answer->installation.*part;
  const Error& error = answer.error();
  if (error.kind != ErrorKind::timed_out && error.kind != ErrorKind::driver_failed) return failure(error);
  const auto find_file = [library](Parent&) { return Json(path_of_library(library)); };
  const Json path = os::Worker("it", find_file).wait(os::deadline_after(probe_grace)).value_or("");
  return Startup{.outcome = error.kind == ErrorKind::timed_out ? Outcome::hung : Outcome::crashed,
                 .message = error.message,
                 .library = *path.as<std::string>()};
}

/// What NVML can answer of a request, and what CUDA's answers are joined by.
Request without_cuda(Request request) {
  std::erase_if(request.fields, comes_from_cuda);
  request.fields.insert(request.fields.end(), std::begin(matching_fields), std::end(matching_fields));
  request.lists.peers |= std::exchange(request.lists.peer_access, false);
  return request;
}

/// Starts CUDA in a probe, and adds to the machine what the request asks of it.
Result<Startup> add_cuda(Machine& machine, const Request& request, std::chrono::nanoseconds timeout) {
  const CudaSource::Question question{FieldSet(request.fields), request.lists.peer_access};
  const auto start_and_read = [question](Parent& parent) {
    probe_cuda(parent);
    return read_cuda(question).map(as_message);
  };
  Probe probe(start_and_read, timeout, cuda::worker_place());
  const auto answer = probe.answer();
  // A GPU that has hung NVML would hang CUDA too, and has had its time.
  const bool has_hung_gpu = contains(machine.gpus, Reason::timed_out, reason_for_state);
  const auto devices = probe.result(os::deadline_after(has_hung_gpu ? probe_grace : timeout));
  join_cuda(machine, devices.and_then(parse_snapshot), question.fields, cuda_environment());
  machine.warnings.clear();  // The checks say what is wrong with CUDA.
  return startup_of(answer, &Installation::cuda, os::DriverLibrary::cuda);
}

}  // namespace

Result<Machine> examine_live(const Request& request, std::chrono::nanoseconds timeout, bool let_sleep) {
  Installation found = kernel::Surveyor().survey();
  const bool asleep = let_sleep && kernel::any_gpu_sleeps();
  Request wanted{request.fields, request.lists};
  std::erase(wanted.fields, field("health"));  // With it, the reading would survey the machine once more.
  const Request of_nvml = asleep ? wanted : without_cuda(wanted);

  Probe gpus([=](Parent& parent) { return probe_nvml(parent, of_nvml, timeout, asleep); }, timeout,
             cuda::worker_place());
  Probe cards([=](Parent& parent) { return probe_cards(parent, found.cards, asleep); }, timeout);
  auto answer = gpus.answer();
  if (const auto seen = cards.answer()) found.cards = seen->installation->cards;
  const auto nvml_startup = startup_of(answer, &Installation::nvml, os::DriverLibrary::nvml);
  if (!nvml_startup) return failure(nvml_startup.error());
  found.nvml = *nvml_startup;
  Machine machine = std::move(answer).value_or(Machine());

  // CUDA comes after the readings, which would show its 3 MiB of each GPU. A hung driver is not waited for twice.
  if (!asleep && found.nvml.outcome != Outcome::hung) {
    const auto cuda_startup = add_cuda(machine, wanted, timeout);
    if (!cuda_startup) return failure(cuda_startup.error());
    found.cuda = *cuda_startup;
  }
  found.lacks_video_libraries = kernel::lacks_video_libraries(found);

  Machine examined = with_part(std::move(found), std::move(machine));
  if (kernel::simulated()) examined.origin = Origin::simulated;
  examined.host = os::host_name();
  if (examined.taken_at.empty()) examined.taken_at = timestamp(std::chrono::system_clock::now());
  return examined;
}

Result<Startup> examine_cuda(std::chrono::nanoseconds timeout) {
  Probe probe(probe_cuda, timeout, cuda::worker_place());
  const auto answer = probe.answer();
  static_cast<void>(probe.result(os::deadline_after(probe_grace)));
  return startup_of(answer, &Installation::cuda, os::DriverLibrary::cuda);
}

Machine machine_without_driver(const Error& nvml_error) {
  Installation found = kernel::Surveyor().survey();
  found.nvml = startup_after(nvml_error);
  // A worker that has crashed leaves no status of the driver's.
  if (nvml_error.kind == ErrorKind::driver_failed && nvml_error.driver_code == 0) found.nvml.outcome = Outcome::crashed;
  return with_part(std::move(found), {.host = os::host_name(),
                                      .origin = kernel::simulated() ? Origin::simulated : Origin::measured,
                                      .taken_at = timestamp(std::chrono::system_clock::now())});
}

}  // namespace gpuscope
