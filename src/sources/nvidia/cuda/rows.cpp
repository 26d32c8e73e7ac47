#include "sources/nvidia/cuda/rows.hpp"

namespace gpuscope::cuda {

std::span<const AttributeRow> attribute_rows() {
  static constexpr AttributeRow rows[] = {
      {field("sm.count"), multiprocessor_count},
      {field("memory.bus_width"), global_memory_bus_width},
      {field("cache.l2"), l2_cache_size},
#define GPUSCOPE_CUDA_ATTRIBUTE(id, name, help) {field("cuda." #name), name},
#include <gpuscope/cuda_attributes.inc>
#undef GPUSCOPE_CUDA_ATTRIBUTE
  };
  return rows;
}

bool is_cuda_only(FieldId id) {
  return describe(id).section == Section::cuda || id == field("cache.l2") || id == field("cuda.total_memory");
}

}  // namespace gpuscope::cuda
