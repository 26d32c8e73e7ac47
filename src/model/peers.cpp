#include "model/peers.hpp"

namespace gpuscope {
namespace {

template <class Predicate>
int count_active_links(const Gpu& gpu, Predicate leads_there) {
  if (!gpu.links) return 0;
  return static_cast<int>(
      std::ranges::count_if(*gpu.links, [&](const Link& link) { return link.active && leads_there(link); }));
}

}  // namespace

Peer nvlink_peer(const Gpu& from, const Gpu& to) {
  Peer peer{to.get<"pci.bus_id">().value_or("")};
  peer.nvlinks = count_active_links(from, [&](const Link& link) { return link.remote_bus_id == peer.bus_id; });
  if (peer.nvlinks > 0) return peer;
  // Switches join every link to every other, so the GPU with fewer links sets the width.
  const auto to_switch = [](const Link& link) { return link.remote == Link::Remote::nvswitch; };
  peer.nvlinks = std::min(count_active_links(from, to_switch), count_active_links(to, to_switch));
  peer.switched = peer.nvlinks > 0;
  return peer;
}

const Peer* find_peer(const Gpu& from, const Gpu& to) {
  if (!from.peers) return nullptr;
  const std::string bus_id = to.get<"pci.bus_id">().value_or("");
  const auto found = std::ranges::find_if(*from.peers, [&](const Peer& peer) {
    return peer.index ? to.get<"index">() == *peer.index : peer.bus_id == bus_id;
  });
  return found == from.peers->end() ? nullptr : &*found;
}

}  // namespace gpuscope
