#pragma once

#include <gpuscope/binary.hpp>
#include <map>
#include <tuple>

#include "formats/binary/linkage.hpp"

namespace gpuscope::binary {

enum class Role { loadable, relinkable };
/// Only a verdict on loading needs a file's dynamic symbols, and they take a fifth of the time to read a folder.
enum class Detail { without_symbols, with_symbols };

/// Gathers the containers of one file as the readers come across them.
class GpuCode {
 public:
  /// Real files stay under a thousand. The limit keeps a lying one from taking all memory.
  static constexpr std::size_t max_distinct_images = 16384;

  void add(Role role, ContainerGroup container);
  void note_toolkit(const std::optional<Version>& toolkit) { toolkit_ = std::max(toolkit_, toolkit); }
  [[nodiscard]] bool knows_toolkit() const { return toolkit_.has_value(); }
  void write_to(CodeFile& file) const;

  Linkage linkage;
  Detail detail = Detail::with_symbols;

 private:
  struct Totals {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
  };
  std::map<std::tuple<Role, bool, std::vector<Image>>, Totals> groups_;
  std::size_t distinct_images_ = 0;
  std::optional<Version> toolkit_;
};

}  // namespace gpuscope::binary
