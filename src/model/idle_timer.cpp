#include "model/idle_timer.hpp"

namespace gpuscope {
namespace {

// A job is known by its allocation before it has a process, and so before it has a user.
bool is_same_holder(const Owner& a, const Owner& b) {
  return a.workload == b.workload && (a.workload != Workload() || a.user == b.user);
}

}  // namespace

void IdleTimer::add(const Machine& sample, Clock::time_point taken) {
  auto& holds = holds_[sample.host];
  for (const Gpu& gpu : sample.gpus) {
    Hold& hold = holds[gpu.label()];
    hold.idle_for.reset();
    const auto load = gpu.get<"utilization.gpu">();
    if (!gpu.owners || !load) continue;  // A reading that fails for a moment does not restart the count.

    const bool same_hands = std::ranges::find_first_of(hold.owners, *gpu.owners, is_same_holder) != hold.owners.end();
    hold.owners = *gpu.owners;
    if (!same_hands || *load >= idle_below) hold.idle_since.reset();
    if (hold.owners.empty()) continue;
    if (!hold.idle_since && *load < idle_below) hold.idle_since = taken;
    // A server has mostly watched for longer, but its figure is as old as its last sample.
    const std::chrono::duration<double> told(hold.idle_since ? gpu.get<"idle_time">().value_or(0) : 0);
    hold.idle_for = std::max<std::chrono::duration<double>>(taken - hold.idle_since.value_or(taken), told);
  }
}

std::optional<std::chrono::duration<double>> IdleTimer::idle_for(const Machine& machine, const Gpu& gpu) const {
  const auto host = holds_.find(machine.host);
  if (host == holds_.end()) return std::nullopt;
  const auto hold = host->second.find(gpu.label());
  if (hold == host->second.end()) return std::nullopt;
  return hold->second.idle_for;
}

}  // namespace gpuscope
