#pragma once

#include <gpuscope/gpu.hpp>

#include "model/field_set.hpp"
#include "model/visible_devices.hpp"

// Joins what CUDA shows to the machine's GPUs, or works it out where CUDA need not be asked.
namespace gpuscope {

/// What predict_ordinals and join_cuda look at.
inline constexpr FieldId matching_fields[] = {field("name"), field("uuid"), field("pci.bus_id"), field("pci.device_id"),
                                              field("mig.mode.current")};

/// Whether join_cuda sets this field whatever NVML has said.
[[nodiscard]] bool comes_from_cuda(FieldId id);

/// Whether MIG is known to be off, or not to exist on this GPU.
[[nodiscard]] bool is_whole(const Gpu& gpu);

/// Sets every cuda.ordinal, if they follow from the environment alone. That holds for healthy GPUs without MIG that
/// are identical or in bus order: on mixed cards, CUDA's own order is no simple sort.
[[nodiscard]] bool predict_ordinals(Machine& machine, const CudaEnvironment& environment);

/// Whether NVML left a wanted field of a working GPU open that CUDA may know.
[[nodiscard]] bool needs_cuda_fallback(const Machine& machine, const FieldSet& wanted);

/// Those of the wanted fields that would show the 3 MiB that cuInit takes of each GPU. None once CUDA has started.
[[nodiscard]] FieldSet changed_by_starting_cuda(const FieldSet& wanted);
/// Gives the GPUs and their instances the values that these fields had in an earlier reading of them.
void restore_readings(std::span<Gpu> gpus, std::span<const Gpu> earlier, const FieldSet& fields);

/// Adds CUDA's readings to the GPU or MIG instance of the same UUID, and says of the others why they have none.
void join_cuda(Machine& machine, const Result<Machine>& cuda, const FieldSet& wanted,
               const CudaEnvironment& environment);

}  // namespace gpuscope
