#pragma once

#include <cstdlib>
#include <gpuscope/diagnosis.hpp>
#include <gpuscope/difference.hpp>

#include "features/topology/topology.hpp"

/// Reads the bytes, and gives what they hold to all that judges a recording. Its snapshot must read back.
template <class Parse>
void judge_recording(Parse parse, const std::uint8_t* data, std::size_t size) {
  static const auto all = gpuscope::Request::everything();
  static const gpuscope::FieldSet fields(all.fields);
  const auto machines = parse(std::string(data, data + size), fields, all.lists);
  if (!machines) return;
  (void)gpuscope::diagnose(*machines);
  for (const gpuscope::Machine& machine : *machines) {
    (void)gpuscope::differences(machines->front(), machine);
    (void)gpuscope::topology_graph(machine);
    if (!gpuscope::parse_snapshots(gpuscope::to_snapshot(machine, {.redact = true}), fields, all.lists)) std::abort();
  }
}
