#include "sources/nvidia/live_machine.hpp"

#include "base/contains.hpp"
#include "base/units.hpp"
#include "model/derived.hpp"
#include "model/names.hpp"
#include "model/selection.hpp"
#include "model/visible_devices.hpp"
#include "os/host.hpp"
#include "sources/nvidia/cuda/cuda_view.hpp"
#include "sources/nvidia/cuda/rows.hpp"
#include "sources/nvidia/kernel/driver_files.hpp"

namespace gpuscope {
namespace {

bool needs_no_driver(FieldId id) { return kernel::knows(id) || id == field("host") || id == field("timestamp"); }

bool wants_lists(const Lists& lists) { return lists.processes || lists.fans || lists.links || lists.peers; }

Machine from_files(std::vector<Gpu> gpus) {
  return {.origin = kernel::simulated() ? Origin::simulated : Origin::measured, .gpus = std::move(gpus)};
}

// What a MIG instance has in common with its GPU.
bool is_inherited(FieldId id) {
  const Field& row = describe(id);
  if (contains(nvml::instance_fields, id) || id == field("cuda.ordinal")) return false;
  return row.section == Section::identity || (row.section == Section::pci && row.changes == Changes::fixed) ||
         id == field("compute_cap") || id == field("compute_mode");
}

/// Gives every wanted field and list that is still unread its reason.
void explain_gaps(Gpu& gpu, std::span<const FieldId> wanted, const Lists& lists, Reason reason) {
  const auto unread = no_reading(Reason::not_recorded);
  for (const FieldId id : wanted) {
    if (gpu.reading(id) == unread) gpu.set(id, no_reading(reason));
  }
  const auto explain = [&](bool asked, auto& list) {
    if (asked && list == unread) list = no_reading(reason);
  };
  explain(lists.processes, gpu.processes);
  explain(lists.fans, gpu.fans);
  explain(lists.links, gpu.links);
  explain(lists.peers, gpu.peers);
}

// Under MIG, only root may list the whole GPU's processes.
void gather_instance_processes(Gpu& gpu) {
  if (gpu.processes || gpu.instances.empty()) return;
  std::vector<Process> all;
  for (const Gpu& instance : gpu.instances) {
    if (!instance.processes) return;
    all.insert(all.end(), instance.processes->begin(), instance.processes->end());
  }
  gpu.processes = std::move(all);
}

void complete_live(Machine& machine, const FieldSet& wanted, const Lists& lists) {
  const auto ids = wanted.ids();
  const auto imex_channels =
      wanted.contains(field("imex.channels")) ? kernel::imex_channels() : no_reading(Reason::not_recorded);
  machine.host = os::host_name();
  machine.taken_at = timestamp(std::chrono::system_clock::now());
  for (Gpu& gpu : machine.gpus) {
    if (wanted.contains(field("host"))) gpu.set(field("host"), machine.host);
    if (wanted.contains(field("timestamp"))) gpu.set(field("timestamp"), machine.taken_at);
    if (wanted.contains(field("count"))) gpu.set(field("count"), std::ssize(machine.gpus));
    if (wanted.contains(field("imex.channels"))) gpu.set(field("imex.channels"), imex_channels);
    derive(gpu, wanted);
    gather_instance_processes(gpu);
    const bool left_asleep = gpu.get<"state">() == no_reading(Reason::asleep);
    const Reason reason = reason_for_state(gpu).value_or(left_asleep ? Reason::asleep : Reason::not_supported);
    explain_gaps(gpu, ids, lists, reason);
    for (Gpu& instance : gpu.instances) {
      for (const auto& [id, reading] : gpu.entries()) {
        if (is_inherited(id)) instance.set(id, reading);
      }
      derive(instance, wanted);
      explain_gaps(instance, ids, {.processes = lists.processes}, reason);
    }
  }
}

/// The row of a fuller reading that stands for the same GPU or instance, with what only the survey knows.
std::optional<Gpu> same_row(const Gpu& surveyed, std::vector<Gpu>& gpus, FieldId member) {
  const auto found =
      std::ranges::find(gpus, surveyed.reading(member), [&](const Gpu& gpu) { return gpu.reading(member); });
  if (found == gpus.end()) return std::nullopt;
  if (surveyed.is_instance() && !found->is_instance()) return same_row(surveyed, found->instances, field("mig.index"));
  Gpu row = *found;
  const auto copy_ordinal = [](const Gpu& from, Gpu& to) {
    const auto ordinal = from.reading(field("cuda.ordinal"));
    if (ordinal != no_reading(Reason::not_recorded)) to.set(field("cuda.ordinal"), ordinal);
  };
  copy_ordinal(surveyed, row);
  for (std::size_t i = 0; i < std::min(row.instances.size(), surveyed.instances.size()); ++i) {
    copy_ordinal(surveyed.instances[i], row.instances[i]);
  }
  return row;
}

}  // namespace

Result<Machine> LiveMachine::read(const Request& request, std::chrono::nanoseconds timeout) const {
  if (!contains(request.fields, field("health"))) return read_selected(request, timeout);
  // The first survey scans the PCI bus and the whole log, and does so while NVML starts.
  const auto policy = nvml().is_open() ? std::launch::deferred : std::launch::async;
  auto survey = std::async(policy, [surveyor = drivers_->surveyor] { return surveyor->survey(); });
  auto machine = read_selected(request, timeout);
  if (machine) machine->installation = std::make_shared<const Installation>(completed(survey.get(), *machine));
  return machine;
}

Installation LiveMachine::completed(Installation installation, const Machine& machine) const {
  if (!nvml().is_open()) return installation;  // The GPUs were left asleep, or CUDA alone gave them.
  installation.nvml.outcome = Startup::Outcome::started;
  // The cards' own nodes matter only to explain one that is not among the working GPUs.
  if (std::ranges::count_if(machine.gpus, &Gpu::answers) < std::ssize(installation.cards)) {
    const auto add_nodes = [cards = installation.cards] { return kernel::with_nodes(cards); };
    installation.cards = drivers_->files_thread.fetch(add_nodes, os::deadline_after(std::chrono::seconds(1)))
                             .value_or(installation.cards);
  }
  return installation;
}

Result<Machine> LiveMachine::read_selected(const Request& request, std::chrono::nanoseconds timeout) const {
  const Selection& selection = request.selection;
  auto identifying = identifying_fields(selection);
  if (!identifying) return failure(identifying.error());
  FieldSet wanted(request.fields);
  wanted.add(selection.where.fields());
  Lists lists = request.lists;
  lists.instances |= reaches_instances(selection);
  lists.peers |= lists.peer_access;
  lists.links |= lists.peers;

  const bool files_suffice = !nvml().is_open() && !wants_lists(lists) &&
                             std::ranges::all_of(wanted.ids(), needs_no_driver) &&
                             std::ranges::all_of(identifying->ids(), needs_no_driver);
  if (selection.gpus.empty()) {
    wanted.add(*identifying);
    auto machine = read_planned({wanted, lists, {}, files_suffice, timeout, request.max_age});
    if (auto kept = machine ? keep_named(*machine, selection) : Result<void>(); !kept) return failure(kept.error());
    return machine;
  }

  // First a survey of who is who, so that only the chosen GPUs are read in full. An index needs no GPU to answer.
  if (wanted.contains(field("cuda.ordinal"))) identifying->add(field("cuda.ordinal"));
  wanted.remove(field("cuda.ordinal"));
  const bool by_index = identifying->ids() == std::vector{field("index")} && !reaches_instances(selection);
  auto survey = read_planned({*identifying,
                              {.instances = lists.instances},
                              by_index ? GpuIndices(std::in_place) : GpuIndices(),
                              files_suffice,
                              timeout,
                              request.max_age});
  if (!survey) return survey;
  if (auto kept = keep_named(*survey, selection); !kept) return failure(kept.error());

  GpuIndices chosen(std::in_place);
  for (const Gpu& gpu : survey->gpus) chosen->push_back(*gpu.get<"index">());
  auto machine =
      read_planned({wanted, lists, lists.peers ? GpuIndices() : chosen, files_suffice, timeout, request.max_age});
  if (!machine) return machine;
  std::vector<Gpu> rows;
  for (const Gpu& surveyed : survey->gpus) {
    if (auto row = same_row(surveyed, machine->gpus, field("index"))) rows.push_back(std::move(*row));
  }
  machine->gpus = std::move(rows);
  for (auto& warning : survey->warnings) {
    if (!contains(machine->warnings, warning)) machine->warnings.push_back(std::move(warning));
  }
  return machine;
}

Result<Machine> LiveMachine::read_planned(const DriverPlan& plan) const {
  DriverPlan needed = plan;
  needed.fields = with_inputs(plan.fields);
  std::optional<std::vector<Gpu>> from_kernel;
  if (let_sleep_ && !nvml().is_open() && kernel::any_gpu_sleeps()) {
    from_kernel = kernel::read_without_waking();
  } else if (plan.files_suffice) {
    auto answer = drivers_->files_thread.fetch([plan] { return kernel::read_gpus(plan.fields, plan.lists.instances); },
                                               os::deadline_after(plan.timeout));
    if (!answer) return os::timed_out("the NVIDIA driver");
    from_kernel = std::move(*answer);
  }
  auto machine = from_kernel ? from_files(std::move(*from_kernel)) : ask_drivers(needed);
  if (machine) complete_live(*machine, needed.fields, plan.lists);
  return machine;
}

Result<Machine> LiveMachine::ask_drivers(const DriverPlan& plan) const {
  const CudaSource::Question question{plan.fields, plan.lists.peer_access,
                                      std::ranges::any_of(plan.fields.ids(), cuda::is_cuda_only)};
  const auto time_to_start = nvml().is_open() ? plan.timeout : start_timeout(plan.timeout);
  const auto start_deadline = os::deadline_after(time_to_start);
  // CUDA's slow start overlaps all of NVML's work but the readings that would show it.
  const FieldSet read_first = question.in_this_process ? changed_by_starting_cuda(plan.fields) : FieldSet();
  auto cuda_answer = question.in_this_process && read_first.empty() ? cuda().ask(question, start_deadline) : nullptr;

  const auto driver = nvml().open(start_deadline);
  if (!driver) {
    if (cuda_answer && driver.error().kind != ErrorKind::timed_out) cuda_answer();  // Leave no thread inside cuInit.
    const bool library_missing = driver.error().kind == ErrorKind::no_driver && driver.error().driver_code == 0;
    if (auto machine = library_missing ? ask_cuda_alone(plan) : std::nullopt) return std::move(*machine);
    return failure(driver.error());
  }

  std::vector<Gpu> before_cuda;
  if (!read_first.empty()) {
    before_cuda = NvmlSource::read(**driver, {read_first, {.instances = plan.lists.instances}}, plan.only,
                                   os::deadline_after(plan.timeout));
    cuda_answer = cuda().ask(question, os::deadline_after(time_to_start));
  }

  const auto deadline = os::deadline_after(plan.timeout);
  const bool wants_ordinals = plan.fields.contains(field("cuda.ordinal"));
  FieldSet fields = plan.fields;
  if (wants_ordinals || question.in_this_process || plan.lists.peers) fields.add(matching_fields);
  if (std::ranges::any_of(cuda::fallback_fields, [&](FieldId id) { return fields.contains(id); }))
    fields.add(field("uuid"));
  Machine machine{.gpus = NvmlSource::read(**driver, {fields, plan.lists, plan.max_age}, plan.only, deadline)};
  restore_readings(machine.gpus, before_cuda, read_first);
  if ((*driver)->api->library.find(simulation_marker) != nullptr) machine.origin = Origin::simulated;
  identify_failed_gpus(machine.gpus, deadline);
  for (Gpu& gpu : machine.gpus) derive(gpu, plan.fields);

  const auto environment = cuda_environment();
  // A process that has started CUDA is bound by the environment of that moment, which only CUDA still knows.
  const bool settled =
      !wants_ordinals || (!cuda_answer && !cuda::already_open() && predict_ordinals(machine, environment));
  const bool has_peers = plan.lists.peer_access && machine.gpus.size() > 1;
  if (!cuda_answer && (!settled || has_peers || needs_cuda_fallback(machine, plan.fields))) {
    cuda_answer = cuda().ask(question, deadline);
  }
  if (cuda_answer) join_cuda(machine, cuda_answer(), plan.fields, environment);
  return machine;
}

// Older Jetsons, and containers that were given compute alone, have CUDA and no NVML.
std::optional<Machine> LiveMachine::ask_cuda_alone(const DriverPlan& plan) const {
  if (!cuda::load()) return std::nullopt;
  const bool in_this_process = std::ranges::any_of(plan.fields.ids(), cuda::is_cuda_only);
  auto machine = cuda().ask({plan.fields, false, in_this_process}, os::deadline_after(start_timeout(plan.timeout)))();
  if (!machine || machine->gpus.empty()) return std::nullopt;
  for (Gpu& gpu : machine->gpus) {
    gpu.set(field("index"), gpu.reading(field("cuda.ordinal")));
    gpu.set_state(State::ok);
  }
  machine->warnings.emplace_back("NVML is not installed, so there are no sensors, and GPUs are numbered as in CUDA");
  return std::move(*machine);
}

// NVML says nothing of a GPU that it cannot open. The kernel's list is in the same order, if it is of the same GPUs.
void LiveMachine::identify_failed_gpus(std::vector<Gpu>& gpus, os::Deadline deadline) const {
  const auto nameless = [](const Gpu& gpu) { return !gpu.answers() && !gpu.get<"pci.bus_id">(); };
  if (std::ranges::none_of(gpus, nameless)) return;
  const auto entries = drivers_->files_thread.fetch(
      &kernel::entries, std::max(deadline, os::deadline_after(std::chrono::milliseconds(100))));
  if (!entries || entries->size() != gpus.size()) return;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    const auto bus = gpus[i].get<"pci.bus_id">();
    if (bus && *bus != (*entries)[i].bus.text()) return;
  }
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    if (!nameless(gpus[i])) continue;
    for (const auto& [id, reading] : (*entries)[i].facts.entries()) gpus[i].set(id, reading);
  }
}

}  // namespace gpuscope
