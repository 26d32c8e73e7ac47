#include "features/metrics/posix/history.hpp"

#include "model/names.hpp"

namespace gpuscope::serve {
namespace {

// Indices shift when a GPU drops out, and a silent GPU may not give its UUID.
bool is_same_gpu(const Gpu& a, const Gpu& b) {
  for (const FieldId id : {field("uuid"), field("pci.bus_id")}) {
    if (a.reading(id) && b.reading(id)) return a.reading(id) == b.reading(id);
  }
  return a.reading(field("index")) == b.reading(field("index"));
}

void inherit_identity(Gpu& gpu, const Gpu& before) {
  for (const auto& [id, reading] : before.entries()) {
    if (describe(id).changes == Changes::fixed && !gpu.reading(id)) gpu.set(id, reading);
  }
}

void mark_gone(WatchedGpu& watched) {
  Gpu gone;
  inherit_identity(gone, watched.gpu);
  gone.set_state(State::lost);
  watched.gpu = std::move(gone);
  watched.nvlink_rate.reset();
}

std::optional<double> nvlink_bytes(const Gpu& gpu) {
  const auto sent = gpu.get<"nvlink.tx_total">();
  const auto received = gpu.get<"nvlink.rx_total">();
  if (!gpu.answers() || !sent || !received) return std::nullopt;
  return static_cast<double>(*sent) + static_cast<double>(*received);
}

std::optional<double> nvlink_rate(const Gpu& before, const Gpu& now, std::chrono::duration<double> between) {
  const auto first = nvlink_bytes(before);
  const auto second = nvlink_bytes(now);
  if (!first || !second || *second < *first || between.count() <= 0) return std::nullopt;
  return (*second - *first) / between.count();
}

}  // namespace

void History::add_sample(const Machine& machine, Clock::time_point taken) {
  auto earlier = std::move(observation_.gpus);
  observation_ = {machine.host, machine.origin, true, {}};
  for (const Gpu& gpu : machine.gpus) {
    WatchedGpu& watched = observation_.gpus.emplace_back(WatchedGpu{gpu});
    const auto before = std::ranges::find_if(earlier, [&](const WatchedGpu& old) { return is_same_gpu(old.gpu, gpu); });
    if (before == earlier.end()) continue;
    if (!gpu.answers()) inherit_identity(watched.gpu, before->gpu);
    watched.xids = std::move(before->xids);
    watched.nvlink_rate = nvlink_rate(before->gpu, gpu, taken - *sampled_);
    earlier.erase(before);
  }
  counted_ = observation_.gpus.size();
  for (WatchedGpu& missing : earlier) mark_gone(observation_.gpus.emplace_back(std::move(missing)));
  sampled_ = taken;
}

void History::add_xids(std::int64_t gpu, std::span<const std::int64_t> codes,
                       std::chrono::system_clock::time_point seen) {
  for (WatchedGpu& watched : std::span(observation_.gpus).first(counted_)) {
    if (watched.gpu.get<"index">() != gpu) continue;
    XidLog& log = watched.xids ? *watched.xids : watched.xids.emplace(XidLog{});
    for (const std::int64_t code : codes) {
      log.last_code = code;
      ++log.by_code[code].count;
      log.by_code[code].last_seen = std::chrono::duration<double>(seen.time_since_epoch()).count();
    }
  }
}

void History::lose_driver() {
  observation_.driver_up = false;
  std::ranges::for_each(observation_.gpus, mark_gone);
}

}  // namespace gpuscope::serve
