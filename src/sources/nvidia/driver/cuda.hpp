#pragma once

#include "model/driver_statuses.hpp"
#include "model/uuid.hpp"
#include "os/library.hpp"
#include "os/worker.hpp"
#include "sources/nvidia/driver/entry_point.hpp"

namespace gpuscope::cuda {

using Device = int;
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Kernel = struct OpaqueKernel*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Address = unsigned long long;
using PhysicalMemory = unsigned long long;

// Under their names in cuda.h, less the CU_.
inline constexpr unsigned EVENT_BLOCKING_SYNC = 1;
inline constexpr int FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;
inline constexpr int MEM_LOCATION_TYPE_DEVICE = 1;
inline constexpr int MEM_ALLOCATION_TYPE_PINNED = 1;
inline constexpr int MEM_ACCESS_FLAGS_PROT_READWRITE = 3;

struct MemoryLocation {
  int type;
  int id;
};

struct AllocationProperties {
  int type;
  int requestedHandleTypes;
  MemoryLocation location;
  void* win32HandleMetaData;
  unsigned char allocFlags[8];
};

struct AccessDescription {
  MemoryLocation location;
  int flags;
};

enum Attribute {
#define GPUSCOPE_CUDA_ATTRIBUTE(id, name, help) name = (id),
#include <gpuscope/cuda_attributes.inc>
#undef GPUSCOPE_CUDA_ATTRIBUTE
};

template <class... Parameters>
using Function = EntryPoint<ERROR_NOT_FOUND, Parameters...>;

struct Api {
  os::SharedLibrary library;

#define GPUSCOPE_CUDA_FUNCTION(name, ...) Function<__VA_ARGS__> name{library.find(#name)};
#include "sources/nvidia/driver/cuda_functions.inc"
};

/// Loads the library, and no more.
[[nodiscard]] Result<Api> load();
/// Loads it and calls cuInit, after which this process's forked children cannot use CUDA.
[[nodiscard]] Result<Api> open();
/// The driver, if this process has initialised it already.
[[nodiscard]] std::optional<Api> already_open();

/// Where work with CUDA goes: into a child, unless this process has started CUDA, which its children then cannot use.
[[nodiscard]] os::Worker::Place worker_place();

struct StatusText {
  std::string name;
  std::string meaning;
};
/// From gpuscope's own table: the toolkit's stub cannot even name its errors.
[[nodiscard]] std::optional<std::pair<const char*, const char*>> known_status(Status status);
[[nodiscard]] StatusText describe_status(const Api& api, Status status);
[[nodiscard]] Error error_for(const Api& api, Status status, std::string_view attempt);

}  // namespace gpuscope::cuda
