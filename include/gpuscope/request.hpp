#pragma once

#include <chrono>
#include <gpuscope/condition.hpp>

namespace gpuscope {

/// Which GPUs. An empty selection is all of them.
struct Selection {
  /// Each is an index, `GPU:INSTANCE` under MIG, `cuda:N`, a UUID or a unique prefix of one, or a PCI bus id.
  std::vector<std::string> gpus{};
  Condition where{};
  /// Only what CUDA would show this process, in CUDA's order, with MIG instances in place of their GPU.
  bool visible = false;
  /// The ids of findings that do not count against `health`.
  std::vector<std::string> ignored_findings{};
};

/// The lists that hang from a Gpu or a Machine.
struct Lists {
  bool instances = false;
  bool processes = false;
  bool process_load = false;  ///< Also each process's load, for 2.5 ms a GPU
  bool fans = false;
  bool links = false;
  bool peers = false;
  bool peer_access = false;   ///< Also Peer::access, which starts CUDA in a child process
  bool owners = false;        ///< Gpu::owners. It brings the processes and the reservations with it
  bool reservations = false;  ///< Machine::reservations and Machine::waiting
  bool host_load = false;     ///< Machine::host_load
  bool network = false;       ///< Machine::network
};

/// What to read. Only the sources and calls that it needs are touched.
struct Request {
  std::vector<FieldId> fields{};
  Lists lists{};
  Selection selection{};
  /// For a caller that reads again and again. Readings that seldom change, and that each cost a round trip to the GPU's
  /// firmware, may be this old: the MIG, C2C and display modes, PCIe replays and width, repair flags, the counters of
  /// hardware slowdowns, and activity.graphics while most SMs stay equally busy.
  std::chrono::nanoseconds max_age{};

  /// All that a snapshot holds.
  [[nodiscard]] static Request everything() {
    return {all_fields(),
            {.instances = true,
             .processes = true,
             .fans = true,
             .links = true,
             .peers = true,
             .peer_access = true,
             .owners = true,
             .reservations = true,
             .host_load = true,
             .network = true}};
  }
};

}  // namespace gpuscope
