#pragma once

#include <optional>
#include <vector>

#include "formats/binary/symbols.hpp"

namespace gpuscope::binary {

/// What the system's loader sees in a file.
struct Linkage {
  enum class Kind { other, library, program };

  Kind kind = Kind::other;
  std::string platform;  ///< "x86-64 Linux"; empty unless it is a library or a program
  std::string soname;
  std::vector<std::string> needed;
  std::string rpath;
  std::string runpath;
  std::vector<std::string> opened;         ///< The CUDA libraries that it names in its text, presumably to open them
  bool binds_now = false;                  ///< It was linked with -z now, so that no symbol is looked up lazily
  std::shared_ptr<const Symbols> symbols;  ///< Null if they are damaged, too many, not asked for or lost by a stream
};

/// Fills in all but `kind`, `platform` and `opened`.
void read_dynamic_linking(const DynamicSections& sections, Linkage& linkage);
void find_opened_libraries(const Region& constants, Linkage& linkage);

/// The CUDA libraries among those that it needs.
[[nodiscard]] std::vector<std::string> needed_cuda_libraries(const Linkage& linkage);

/// Of the machine that this program runs on.
[[nodiscard]] std::string_view host_platform();

}  // namespace gpuscope::binary
