# Builds the PTX of `gpuscope test` into the library. scripts/make_ptx.py makes it, so a build needs no CUDA toolkit.

file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/features/card_test/kernels/ptx/*.ptx)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
set(returns "")
foreach(module ${modules})
  get_filename_component(name ${module} NAME_WE)
  file(READ ${module} ptx)
  string(APPEND returns "  if (module == \"${name}\") return R\"ptx(${ptx})ptx\";\n")
endforeach()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded_ptx.cpp @ONLY CONTENT [[
#include "features/card_test/measure/formats.hpp"

const char* gpuscope::card_test::embedded_ptx(std::string_view module) {
@returns@  return "";
}
]])
target_sources(gpuscope_core PRIVATE ${PROJECT_BINARY_DIR}/embedded_ptx.cpp)
