#pragma once

#include <gpuscope/request.hpp>

// What nvidia-smi prints besides CSV, in the layout of driver 580. Each output has the request that it needs.
namespace gpuscope::smi {

[[nodiscard]] Request table_request();
/// What the table needs besides, under MIG. Other machines are spared the time.
[[nodiscard]] std::vector<FieldId> table_fields_under_mig();
/// The bare table.
[[nodiscard]] std::string table(const Machine& machine);

[[nodiscard]] Request xml_request();
/// -q -x. An element for which gpuscope has no field is there, and says N/A.
[[nodiscard]] std::string xml(const Machine& machine);

[[nodiscard]] Request topology_request();
/// topo -m, without network cards.
[[nodiscard]] std::string topology(const Machine& machine);

[[nodiscard]] Request list_request();
/// -L
[[nodiscard]] std::string list(const Machine& machine);

[[nodiscard]] Request version_request();
/// --version
[[nodiscard]] std::string versions(const Machine& machine);

}  // namespace gpuscope::smi
