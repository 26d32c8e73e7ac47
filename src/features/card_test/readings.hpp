#pragma once

#include <gpuscope/card_test.hpp>

// What is read from NVML around the tests, and during them.
namespace gpuscope::card_test {

/// What the verdicts depend on: the card's make and settings, its error counters and its health.
[[nodiscard]] std::vector<FieldId> judged_fields();

/// The machine, with the chosen GPUs. A split GPU gives way to its MIG instances, each of which also has those of its
/// GPU's readings that it lacks itself.
[[nodiscard]] Result<Machine> read_gpus(const System& system, const Selection& selection, Lists lists);

[[nodiscard]] Request sensor_request(std::span<GpuTestReport* const> gpus);
/// The sensors of this GPU, or of the GPU that holds this instance.
[[nodiscard]] TestSample sample_of(const Machine& machine, const Gpu& gpu);

}  // namespace gpuscope::card_test
