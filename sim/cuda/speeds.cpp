// The shares of each peak are those of a real H100, whatever the played card.
#include "cuda/speeds.hpp"

#include <cmath>
#include <gpuscope/architecture.hpp>

#include "model/peers.hpp"

namespace gpuscope::sim {
namespace {

double share_of_the_gpu(const WorkCall& call) { return call.has_fault("rival") ? 0.5 : 1; }

}  // namespace

double memory_speed(const WorkCall& call) {
  const Gpu& gpu = *call.call.whole;
  const auto megahertz = static_cast<double>(gpu.get<"clocks.max.memory">().value_or(2000));
  const auto bits = static_cast<double>(gpu.get<"memory.bus_width">().value_or(256));
  return 0.96 * share_of_the_gpu(call) * (call.has_fault("slow-memory") ? 0.6 : 1) * 2e6 * megahertz * bits / 8;
}

double pcie_speed(const WorkCall& call) {
  const Gpu& gpu = *call.call.whole;
  const auto generation = static_cast<int>(gpu.get<"pcie.link.gen.max">().value_or(3));
  const auto lanes = static_cast<double>(gpu.get<"pcie.link.width.current">().value_or(16));
  return 0.86 * std::ldexp(1e9 * 128 / 130, generation - 3) * lanes;
}

double peer_speed(const WorkCall& call, Device peer) {
  const CudaCall other("cuMemcpyAsync", peer);
  const int links = nvlink_peer(*call.call.whole, *other.whole).nvlinks;
  const bool is_slow = call.has_fault("slow-nvlink") || other.play->faults.has("slow-nvlink", other.position);
  return links == 0 ? pcie_speed(call) : (is_slow ? 0.4 : 0.86) * 25e9 * links;
}

double clock_hertz(const WorkCall& call) {
  const Gpu& gpu = *call.call.whole;
  const double share = gpu.get<"clocks_event_reasons.hw_slowdown">() == true ? 0.5 : 1;
  return share * 1e6 * static_cast<double>(gpu.get<"clocks.max.sm">().value_or(1500));
}

double operations_per_cycle(const WorkCall& call, const card_test::Format& format) {
  const Capability capability = call.call.whole->get<"compute_cap">().map(Capability::of).value_or(Capability{});
  const Architecture* architecture = find_architecture(capability);
  const bool is_for_servers = capability.minor == 0 && capability.major != 12;
  double peak = 2.0 * (architecture != nullptr && architecture->cores_per_sm > 0 ? architecture->cores_per_sm : 128);
  const bool is_geforce = call.call.whole->get<"name">().value_or("").find("GeForce") != std::string::npos;
  if (format.name == "FP64" && is_for_servers) peak /= 2;
  if (format.name == "FP64" && !is_for_servers) peak /= capability.major < 8 ? 32 : 64;
  if (format.shape) peak = is_for_servers && capability.major >= 8 ? 2048 : 1024;
  if (format.shape && is_geforce) peak /= 2;
  if (format.instruction() == "wgmma") peak = 4096;
  return 0.98 * share_of_the_gpu(call) * peak;
}

}  // namespace gpuscope::sim
