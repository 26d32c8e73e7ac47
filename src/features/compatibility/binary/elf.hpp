#pragma once

#include <functional>

#include "features/compatibility/binary/region.hpp"

namespace gpuscope::binary {

/// Calls `visit` for each section of a little-endian ELF file that has bytes in it. Long names are cut.
void for_each_elf_section(const Region& file,
                          const std::function<void(std::string_view name, const Region& bytes)>& visit);

}  // namespace gpuscope::binary
