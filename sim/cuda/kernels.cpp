// Modules, and what each kernel of `gpuscope test` would have done.
#include "base/text.hpp"
#include "cuda/speeds.hpp"
#include "features/card_test/measure/known_answer.hpp"

namespace gpuscope::cuda {

struct OpaqueKernel {
  std::string name;
};

struct OpaqueModule {
  std::string ptx;
  std::map<std::string, OpaqueKernel> kernels;
};

}  // namespace gpuscope::cuda

namespace gpuscope::sim {
namespace {

using namespace card_test;

// Where the faults bad-memory, bad-shared-memory and bad-multiprocessor lie.
constexpr u64 bad_word = 0x1234'5678 / 8;
constexpr u64 bad_bit = u64{1} << 17;
constexpr u32 bad_multiprocessor = 7;

/// The first CUDA whose driver compiles each version of PTX that is newer than CUDA 11.0's.
constexpr std::pair<std::string_view, Capability> first_cuda[] = {
    {".version 8.0", {12, 0}}, {".version 8.4", {12, 4}}, {".version 8.8", {12, 9}}};

u32 multiprocessor_count_of(const WorkCall& call) { return call.call.gpu->get<"sm.count">().value_or(1); }

void add_wrong_word(MemoryFaults& faults, const WrongWord& word) {
  ++faults.words;
  faults.bits |= word.expected ^ word.found;
  if (faults.examples_offered < MemoryFaults::most_examples) faults.examples[faults.examples_offered++] = word;
}

Status play_sweep(const WorkCall& call, std::string_view kernel, const Sweep& sweep, unsigned blocks) {
  Allocation* memory = call.work.find(sweep.address);
  auto* faults = call.work.array_at<MemoryFaults>(sweep.faults);
  if (memory == nullptr || faults == nullptr || memory->size != blocks * sweep_block_bytes)
    return ERROR_ILLEGAL_ADDRESS;
  call.spend(static_cast<double>(memory->size) / memory_speed(call));
  const Allocation::Content content{sweep.pattern, sweep.first_index};
  if (kernel == "fill") {
    memory->content = content;
    memory->has_flipped_bit = false;
    return SUCCESS;
  }

  const u64 words = memory->size / 8;
  if (memory->content != content) {
    faults->words += words;
    faults->bits = ~u64{0};
  }
  const auto flip = [&](u64 index) {
    add_wrong_word(*faults, {index, sweep.pattern.word(index), sweep.pattern.word(index) ^ bad_bit});
  };
  if (memory->has_flipped_bit) flip(sweep.first_index + words / 2);
  // It is stuck at 1, so only some patterns show it.
  const bool holds_bad_word = bad_word >= sweep.first_index && bad_word < sweep.first_index + words;
  if (call.has_fault("bad-memory") && holds_bad_word && (sweep.pattern.word(bad_word) & bad_bit) == 0) flip(bad_word);
  return SUCCESS;
}

Status play_shared_sweep(const WorkCall& call, const SharedSweep& sweep, unsigned blocks) {
  auto* results = call.work.array_at<BlockResult>(sweep.results, blocks);
  auto* faults = call.work.array_at<MemoryFaults>(sweep.faults);
  if (results == nullptr || faults == nullptr) return ERROR_ILLEGAL_ADDRESS;
  for (u32 block = 0; block < blocks; ++block) {
    results[block] = {.multiprocessor = block % multiprocessor_count_of(call), .seed = sweep.seed};
  }
  if (call.has_fault("bad-shared-memory")) {
    add_wrong_word(*faults, {0, sweep.pattern.word(0), sweep.pattern.word(0) ^ bad_bit, bad_multiprocessor});
  }
  return SUCCESS;
}

Status play_job(const WorkCall& call, const Format& format, const Job& job, unsigned blocks) {
  auto* results = call.work.array_at<BlockResult>(job.results, blocks);
  if (results == nullptr) return ERROR_ILLEGAL_ADDRESS;
  const u32 count = multiprocessor_count_of(call);
  const double cycles = 1e4 + format.operations(job) * blocks / count / operations_per_cycle(call, format);
  const double seconds = cycles / clock_hertz(call);
  call.spend(seconds);

  const auto is_this_format = [&](const std::string& name) {
    return equal_ignoring_case(name.empty() ? "FP32" : name, format.name);
  };
  const auto has_fault = [&](std::string_view fault) {
    return std::ranges::any_of(call.call.play->faults.details(fault, call.call.position), is_this_format);
  };
  // Where no answer is known, the test can only ask that the blocks agree.
  const u64 digest = known_digest(format, job).value_or(mix(job.seed)) + (has_fault("bad-arithmetic") ? 1 : 0);
  for (u32 block = 0; block < blocks; ++block) {
    results[block] = {digest, static_cast<u64>(cycles), static_cast<u64>(seconds * 1e9), block % count, job.seed};
  }
  if (has_fault("bad-multiprocessor") && bad_multiprocessor < count) results[bad_multiprocessor].digest ^= 1;
  return SUCCESS;
}

Status play_kernel(const WorkCall& call, const std::string& name, unsigned blocks, const void* parameter) {
  if (name == "fill" || name == "verify") return play_sweep(call, name, *static_cast<const Sweep*>(parameter), blocks);
  if (name == "sweep_shared") return play_shared_sweep(call, *static_cast<const SharedSweep*>(parameter), blocks);
  const auto format = std::ranges::find(all_formats(), name, &Format::kernel);
  if (format == all_formats().end()) return ERROR_NOT_SUPPORTED;
  return play_job(call, *format, *static_cast<const Job*>(parameter), blocks);
}

}  // namespace

STAND_IN Status cuModuleLoadData(Module* module, const void* image) {
  const auto device = current_device();
  const auto load = [&](const CudaCall& call) {
    const std::string_view ptx = static_cast<const char*>(image);
    if (!device || ptx.substr(0, ptx.find('\n')).find("scripts/make_ptx.py") == std::string_view::npos) {
      return ERROR_NOT_SUPPORTED;
    }
    const auto cuda = call.whole->get<"cuda_version">();
    for (const auto& [version, first] : first_cuda) {
      const bool is_too_new = cuda && *cuda < first.version() && ptx.find(version) != std::string_view::npos;
      if (is_too_new) return ERROR_UNSUPPORTED_PTX_VERSION;
    }
    const std::lock_guard lock(work().mutex);
    work().seconds.try_emplace(*device);
    return give(module, new OpaqueModule{std::string(ptx)});
  };
  return serve(__func__, device, load, module, image);
}

STAND_IN Status cuModuleUnload(Module module) {
  const auto unload = [&](const WorkCall&) {
    delete module;
    return SUCCESS;
  };
  return serve_work(__func__, unload, module);
}

STAND_IN Status cuModuleGetFunction(Kernel* kernel, Module module, const char* name) {
  const auto find = [&](const WorkCall&) {
    if (module->ptx.find(formatted(".entry {}(", name)) == std::string::npos) return ERROR_NOT_FOUND;
    return give(kernel, &module->kernels.try_emplace(name, OpaqueKernel{name}).first->second);
  };
  return serve_work(__func__, find, kernel, module, name);
}

STAND_IN Status cuFuncSetAttribute(Kernel kernel, int /*attribute*/, int /*value*/) {
  return serve_work(__func__, [](const WorkCall&) { return SUCCESS; }, kernel);
}

STAND_IN Status cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel kernel, int /*threads*/,
                                                            std::size_t /*shared_bytes*/) {
  return serve_work(__func__, [&](const WorkCall&) { return give(blocks, 1); }, blocks, kernel);
}

STAND_IN Status cuLaunchKernel(Kernel kernel, unsigned blocks, unsigned /*grid_y*/, unsigned /*grid_z*/,
                               unsigned /*threads*/, unsigned /*block_y*/, unsigned /*block_z*/,
                               unsigned /*shared_bytes*/, Stream /*stream*/, void** parameters, void** /*extra*/) {
  return serve_work(
      __func__, [&](const WorkCall& call) { return play_kernel(call, kernel->name, blocks, *parameters); }, kernel,
      parameters);
}

}  // namespace gpuscope::sim
