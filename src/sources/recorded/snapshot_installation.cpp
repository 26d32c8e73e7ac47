// The `installation` of a snapshot. No key here may be a field's name: the reader drops fields that were not asked for.
#include "model/installation.hpp"
#include "sources/recorded/snapshot_parts.hpp"

namespace gpuscope {
namespace {

Json node_json(const DeviceNode& node) {
  return Json::Object{{"path", node.path}, {"access", name_of(node.access, access_names)}, {"keeper", node.owner}};
}

DeviceNode node_from(const Json& json) {
  return {text_at(json, "path"), word_at<DeviceNode::Access>(json, "access", access_names), text_at(json, "keeper")};
}

Json card_json(const Card& card) {
  return Json::Object{
      {"bus_id", card.bus_id}, {"driver", card.driver}, {"excluded", card.excluded}, {"node", node_json(card.node)}};
}

Card card_from(const Json& json) {
  return {checked_bus_id(text_at(json, "bus_id")), text_at(json, "driver"),
          member<bool>(json, "excluded").value_or(false), node_from(json["node"])};
}

Json startup_json(const Startup& startup) {
  return Json::Object{{"outcome", name_of(startup.outcome, outcome_names)},
                      {"status", startup.status},
                      {"message", startup.message},
                      {"library", startup.library}};
}

Startup startup_from(const Json& json) {
  return {word_at<Startup::Outcome>(json, "outcome", outcome_names), small_number_at(json, "status"),
          text_at(json, "message"), text_at(json, "library")};
}

Json xid_json(const Xid& xid) {
  return Json::Object{
      {"bus_id", xid.bus_id}, {"code", xid.code}, {"times", xid.times}, {"seconds_ago", xid.seconds_ago}};
}

Xid xid_from(const Json& json) {
  return {checked_bus_id(text_at(json, "bus_id")), small_number_at(json, "code"), small_number_at(json, "times"),
          small_number_at(json, "seconds_ago")};
}

}  // namespace

Json installation_json(const Installation& installation) {
  return Json::Object{{"container", installation.container},
                      {"cards", json_array(installation.cards, card_json)},
                      {"module", installation.module},
                      {"control", node_json(installation.control)},
                      {"uvm", node_json(installation.uvm)},
                      {"nvml", startup_json(installation.nvml)},
                      {"cuda", startup_json(installation.cuda)},
                      {"CUDA_VISIBLE_DEVICES", installation.environment.visible_devices},
                      {"CUDA_DEVICE_ORDER", installation.environment.device_order},
                      {"xids", installation.xids ? json_array(*installation.xids, xid_json) : Json()}};
}

std::shared_ptr<const Installation> installation_from(const Json& json) {
  if (json.is_null()) return nullptr;
  required<Json::Object>(json, "installation");
  Installation installation{.container = member<bool>(json, "container").value_or(false),
                            .cards = list_at(json, "cards", card_from).value_or(std::vector<Card>()),
                            .module = Version::parse(text_at(json, "module")),
                            .control = node_from(json["control"]),
                            .uvm = node_from(json["uvm"]),
                            .nvml = startup_from(json["nvml"]),
                            .cuda = startup_from(json["cuda"]),
                            .environment = {member<std::string>(json, "CUDA_VISIBLE_DEVICES"),
                                            member<std::string>(json, "CUDA_DEVICE_ORDER")}};
  if (auto xids = list_at(json, "xids", xid_from)) installation.xids = std::move(*xids);
  if (installation.cards.size() > most_gpus)
    throw SnapshotError{formatted("it has more than the limit of {} cards", most_gpus)};
  return std::make_shared<const Installation>(std::move(installation));
}

}  // namespace gpuscope
