#include "features/card_test/coverage.hpp"

#include <set>

#include "base/text.hpp"
#include "features/card_test/readings.hpp"
#include "model/installation.hpp"
#include "model/selection.hpp"
#include "model/visible_devices.hpp"

namespace gpuscope::card_test {
namespace {

/// A selection that grows narrower step by step, and remembers why each GPU went.
class Narrowing {
 public:
  explicit Narrowing(const Machine& machine) : machine_(machine), rows_(machine.gpus) {}

  void keep_only(std::vector<Gpu> rows, const std::string& reason) {
    const std::vector<Gpu> kept = testable_units(machine_, rows);
    for (Gpu& gpu : testable_units(machine_, rows_)) {
      if (!contains(kept, gpu.label(), &Gpu::label)) left_out_.push_back({std::move(gpu), reason});
    }
    rows_ = std::move(rows);
  }

  /// `reason_for` gives nothing for a row that stays.
  void leave_out(const std::function<std::optional<std::string>(const Gpu&)>& reason_for) {
    for (const Gpu& row : std::vector(rows_)) {
      const auto reason = reason_for(row);
      if (!reason) continue;
      std::vector<Gpu> others = rows_;
      std::erase_if(others, [&](const Gpu& other) { return other.label() == row.label(); });
      keep_only(std::move(others), *reason);
    }
  }

  /// Whole GPUs, and MIG instances that were selected by themselves.
  [[nodiscard]] const std::vector<Gpu>& rows() const { return rows_; }
  [[nodiscard]] const std::vector<LeftOutGpu>& left_out() const { return left_out_; }

 private:
  const Machine& machine_;
  std::vector<Gpu> rows_;
  std::vector<LeftOutGpu> left_out_;
};

/// A container or a job may know of GPUs that it was not given. Any other that it cannot open has a finding.
bool is_not_ours(const Machine& machine, const Gpu& gpu) {
  return gpu.state() == State::no_permission && std::ranges::none_of(machine.findings, [&](const Finding& finding) {
           return finding.gpu && gpu.get<"index">() == *finding.gpu;
         });
}

Result<void> apply_selection(Narrowing& narrowing, const Machine& machine, const Selection& selection) {
  Machine named = machine;
  if (auto kept = keep_named(named, {.gpus = selection.gpus}); !kept) return kept;
  narrowing.keep_only(std::move(named.gpus), "not selected");

  Machine visible = machine;
  if (auto kept = keep_named(visible, selection); !kept) return kept;
  narrowing.keep_only(std::move(visible.gpus),
                      cuda_environment().visible_devices ? "hidden by CUDA_VISIBLE_DEVICES" : "not shown by CUDA");

  narrowing.leave_out([&](const Gpu& gpu) -> std::optional<std::string> {
    if (selection.gpus.empty() && is_not_ours(machine, gpu)) return "withheld by a cgroup or container";
    const auto outcome = selection.where.test(gpu);
    // A GPU that is too sick to say whether it is meant must not drop out of the verdict.
    const bool is_sick = !gpu.answers() || gpu.health() >= Health::unknown;
    if (outcome.met() || (outcome.undecided && is_sick)) return std::nullopt;
    return "not selected: " + join(outcome.shortfalls, "; ");
  });
  return {};
}

/// What is required is required of the GPUs that will be tested, so `count` counts no others.
std::optional<std::string> unmet_requirement(const Machine& machine, std::span<const Gpu> rows,
                                             const Condition& required) {
  if (required.empty()) return std::nullopt;
  if (rows.empty()) return "no GPU is selected";
  std::set<std::int64_t> indexes;
  for (const Gpu& row : rows) indexes.insert(row.get<"index">().value_or(0));
  const auto outcome_for = [&](const Gpu& row) {
    Gpu gpu = with_readings_of_board(machine, row);
    gpu.set(field("count"), std::ssize(indexes));
    return required.test(gpu);
  };
  for (const Gpu& gpu : rows) {
    const auto outcome = outcome_for(gpu);
    if (outcome.met()) continue;
    const bool is_of_all =
        std::ranges::all_of(rows, [&](const Gpu& row) { return outcome_for(row).shortfalls == outcome.shortfalls; });
    std::string text =
        formatted("{} is not as required: {}", is_of_all ? "the machine" : gpu.label(), join(outcome.shortfalls, "; "));
    if (indexes.size() < machine.gpus.size()) {
      text += formatted(", with {} of the machine's {} selected", indexes.size(), counted(machine.gpus.size(), "GPU"));
    }
    return text;
  }
  return std::nullopt;
}

void add_cards_without_a_gpu(std::vector<LeftOutGpu>& left_out, const Machine& machine) {
  if (!machine.installation) return;
  // A GPU that cannot say where it is accounts for one of the cards.
  auto unplaced = std::ranges::count_if(machine.gpus, [](const Gpu& gpu) { return !gpu.get<"pci.bus_id">(); });
  for (const gpuscope::Card& card : machine.installation->cards) {
    if (contains(machine.gpus, card.bus_id, &Gpu::get<"pci.bus_id">)) continue;
    if (unplaced > 0) {
      --unplaced;
      continue;
    }
    left_out.push_back({Gpu(), "on the PCI bus, but the driver does not show it to this process"});
    left_out.back().gpu.set(field("pci.bus_id"), card.bus_id);
  }
}

}  // namespace

Result<Coverage> coverage_of(const Machine& machine, const CardTestOptions& options) {
  Narrowing narrowing(machine);
  if (auto applied = apply_selection(narrowing, machine, options.selection); !applied) return failure(applied.error());
  auto unmet = unmet_requirement(machine, narrowing.rows(), options.required);
  if (unmet) narrowing.keep_only({}, "not tested, since the machine is not as required");
  Coverage coverage{testable_units(machine, narrowing.rows()), narrowing.left_out(), std::move(unmet)};
  add_cards_without_a_gpu(coverage.left_out, machine);
  return coverage;
}

}  // namespace gpuscope::card_test
