# Builds the page of `serve` into the tool, so that it needs no data folder.

set(page_file ${PROJECT_SOURCE_DIR}/src/features/metrics/page.html)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_file})
file(READ ${page_file} page)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/page_html.cpp @ONLY CONTENT [[
#include <string_view>

namespace gpuscope {
extern const std::string_view page_html = R"html(@page@)html";
}
]])
target_sources(gpuscope_tool PRIVATE ${PROJECT_BINARY_DIR}/page_html.cpp)
