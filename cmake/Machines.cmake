# Builds the snapshots of machines/ into the library, so that the tool needs no data folder.

file(GLOB machines CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/machines/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${machines})
set(rows "")
foreach(machine ${machines})
  get_filename_component(name ${machine} NAME_WE)
  file(READ ${machine} snapshot)
  string(APPEND rows "    {\"${name}\"sv, R\"json(${snapshot})json\"sv},\n")
endforeach()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/shipped_machines.cpp @ONLY CONTENT [[
#include "sources/recorded/recordings.hpp"

std::span<const gpuscope::ShippedMachine> gpuscope::shipped_machines() {
  using namespace std::literals;
  static constexpr ShippedMachine machines[] = {
@rows@  };
  return machines;
}
]])
target_sources(gpuscope_core PRIVATE ${PROJECT_BINARY_DIR}/shipped_machines.cpp)
