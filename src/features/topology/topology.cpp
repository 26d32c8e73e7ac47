#include "features/topology/topology.hpp"

#include <map>
#include <set>

#include "base/text.hpp"
#include "model/names.hpp"
#include "model/peers.hpp"

namespace gpuscope {
namespace {

constexpr FieldId topology_fields[] = {field("index"),      field("name"),      field("uuid"),
                                       field("pci.bus_id"), field("numa_node"), field("cpu_affinity")};

// In the order of Peer::Path.
constexpr std::string_view path_meanings[] = {"on one board",
                                              "PCIe, through one switch",
                                              "PCIe, through several switches",
                                              "PCIe, through a host bridge, which is usually the CPU",
                                              "PCIe, between the host bridges of one NUMA node",
                                              "PCIe, and the link between NUMA nodes"};

/// What is known of the way from one GPU to another, which may be nothing.
Peer peer_between(const Gpu& from, const Gpu& to) {
  const Peer* peer = find_peer(from, to);
  return peer != nullptr ? *peer : Peer();
}

struct Connection {
  std::string name;
  std::string meaning;
};

Connection connection_of(const Peer& peer) {
  if (peer.nvlinks > 0) {
    return {formatted("NV{}", peer.nvlinks),
            counted(peer.nvlinks, "NVLink") + (peer.switched ? ", through NVSwitch" : ", direct")};
  }
  if (!peer.path) return {"?", "unknown: a GPU does not answer, or the recording lacks 'nvidia-smi topo -m'"};
  return {upper(name_of(*peer.path, path_names)), std::string(name_of(*peer.path, path_meanings))};
}

std::string access_word(const Peer& peer) {
  if (!peer.access) return "?";
  return *peer.access ? "yes" : "no";
}

/// A row and a column for each GPU, and then a column for each field.
template <class CellOf>
Table pair_table(const Machine& machine, std::span<const Column> columns, CellOf cell_of) {
  std::vector<Table::Heading> headings{{"GPU"}};
  for (const Gpu& gpu : machine.gpus) headings.push_back({short_label(gpu)});
  for (const Column& column : columns) headings.push_back({column.key});
  Table table(std::move(headings));
  for (const Gpu& from : machine.gpus) {
    std::vector<Table::Cell> row{{short_label(from), Tone::strong}};
    for (const Gpu& to : machine.gpus) {
      row.push_back(&from == &to ? Table::Cell("X", Tone::faint) : cell_of(peer_between(from, to)));
    }
    for (const Column& column : columns) row.push_back(reading_cell(from, column.id));
    table.add(std::move(row));
  }
  return table;
}

std::string access_text(const Machine& machine, const Style& style) {
  std::set<std::string> words;
  std::string why;
  const Table table = pair_table(machine, {}, [&](const Peer& peer) {
    if (!peer.access) why = to_string(peer.access.error());
    words.insert(access_word(peer));
    return Table::Cell(access_word(peer), peer.access == true ? Tone::good : Tone::plain);
  });
  if (words.size() > 1) return "CUDA peer access, from row to column:\n" + table.render(style);
  if (words.contains("?")) return formatted("CUDA peer access is unknown: {}.\n", why);
  return formatted("CUDA peer access works between {} pair.\n", words.contains("yes") ? "every" : "no");
}

std::string dot_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string graph_nodes(const Machine& machine) {
  std::map<std::int64_t, std::string> groups;
  for (std::size_t i = 0; i < machine.gpus.size(); ++i) {
    const Gpu& gpu = machine.gpus[i];
    groups[gpu.get<"numa_node">().value_or(-1)] += formatted(
        "    gpu{} [label=\"{}\\n{}\\nCPUs {}\"];\n", i, gpu.label(), dot_escaped(gpu.get<"name">().value_or("")),
        dot_escaped(gpu.get<"cpu_affinity">().value_or("unknown")));
  }
  std::string text;
  for (const auto& [node, members] : groups) {
    text += node < 0 ? members
                     : formatted("  subgraph cluster_{0} {{\n    label=\"NUMA node {0}\";\n{1}  }}\n", node, members);
  }
  return text;
}

std::string graph_edges(const Machine& machine) {
  std::string text;
  bool has_switch = false;
  for (std::size_t i = 0; i < machine.gpus.size(); ++i) {
    int to_switch = 0;
    for (std::size_t j = 0; j < machine.gpus.size(); ++j) {
      const Peer peer = peer_between(machine.gpus[i], machine.gpus[j]);
      if (peer.switched) to_switch = std::max(to_switch, peer.nvlinks);
      if (j <= i || peer.switched || (peer.nvlinks == 0 && !peer.path)) continue;
      text += formatted("  gpu{} -- gpu{} [label=\"{}{}\", style={}];\n", i, j, connection_of(peer).name,
                        peer.access == true ? "\\npeer access" : "", peer.nvlinks > 0 ? "bold" : "dashed");
    }
    if (to_switch > 0) text += formatted("  gpu{} -- nvswitch [label=\"NV{}\", style=bold];\n", i, to_switch);
    has_switch |= to_switch > 0;
  }
  return (has_switch ? "  nvswitch [label=\"NVSwitch\", shape=ellipse];\n" : "") + text;
}

}  // namespace

std::string topology_matrix(const Machine& machine, const Style& style) {
  std::set<std::pair<std::string, std::string>> used;
  const Column places[] = {{"NUMA", field("numa_node")}, {"CPUS", field("cpu_affinity")}};
  const Table matrix = pair_table(machine, places, [&](const Peer& peer) {
    const auto [name, meaning] = connection_of(peer);
    used.emplace(name, meaning);
    return Table::Cell(name, peer.nvlinks > 0 ? Tone::good : Tone::plain);
  });
  if (used.empty()) return matrix.render(style);
  Table legend({{""}, {"", Table::Fit::wrap}});
  for (const auto& [name, meaning] : used) legend.add({name, {meaning, Tone::faint}});
  return formatted("{}\n{}\n{}", matrix.render(style), legend.render(style), access_text(machine, style));
}

std::string topology_graph(const Machine& machine) {
  const std::string label = provenance({&machine, 1});
  return formatted("graph topology {{\n  label=\"{}\\n{}\";\n  node [shape=box];\n{}{}}}\n", dot_escaped(machine.host),
                   dot_escaped(label), graph_nodes(machine), graph_edges(machine));
}

Json::Array topology_pairs(std::span<const Machine> machines) {
  Json::Array pairs;
  for (const Machine& machine : machines) {
    for (const Gpu& from : machine.gpus) {
      for (const Gpu& to : machine.gpus) {
        if (&from == &to) continue;
        const Peer peer = peer_between(from, to);
        const bool known = find_peer(from, to) != nullptr;
        pairs.emplace_back(
            Json::Object{{"host", machine.host},
                         {"from", from.get<"index">()},
                         {"to", to.get<"index">()},
                         {"connection", peer.nvlinks > 0 || peer.path ? connection_of(peer).name : Json()},
                         {"nvlinks", known ? peer.nvlinks : Json()},
                         {"switched", known ? peer.switched : Json()},
                         {"path", peer.path ? name_of(*peer.path, path_names) : Json()},
                         {"peer_access", peer.access}});
      }
    }
  }
  return pairs;
}

Request topology_request() {
  return {{std::begin(topology_fields), std::end(topology_fields)},
          {.links = true, .peers = true, .peer_access = true}};
}

Json::Object topology_json(std::span<const Machine> machines, bool fleet) {
  const auto columns = columns_of(topology_fields);
  auto document = readings_json(machines, fleet ? with_host(columns) : columns);
  document.emplace_back("pairs", topology_pairs(machines));
  return document;
}

}  // namespace gpuscope
