#pragma once

#include <map>
#include <optional>

#include "formats/binary/region.hpp"

namespace gpuscope::binary {

/// The sections of a 64-bit ELF file that the loader reads.
struct DynamicSections {
  std::optional<Region> dynamic;
  std::optional<Region> strings;
  std::optional<Region> symbols;
  std::optional<Region> gnu_hash;
  std::optional<Region> symbol_versions;
  std::optional<Region> needed_versions;
  std::optional<Region> defined_versions;
  std::optional<Region> relocations;
  std::optional<Region> call_relocations;
  std::optional<Region> constants;
};

/// What a library or program needs from others, and what it offers them.
///
/// TensorFlow's exported names take 100 MB, so they are not read. An export is known by its GNU hash, which the file
/// lists: about once in 10,000 times, a missing symbol passes for another.
class Symbols {
 public:
  struct NeededVersion {
    std::string library;
    std::string name;  ///< Such as GLIBCXX_3.4.30
    bool is_weak = false;
  };

  /// An undefined symbol that a relocation refers to, and that is not weak.
  struct Import {
    std::uint32_t name = 0;  ///< See name_of()
    std::uint32_t hash = 0;
    std::uint16_t version = 0;  ///< See version_of()
    bool is_call = false;       ///< With lazy binding, it is not looked up until it is called
  };

  /// Throws Unreadable. The first `relative_relocations` refer to no symbol.
  Symbols(const DynamicSections& sections, std::uint64_t relative_relocations);

  [[nodiscard]] std::span<const Import> imports() const { return imports_; }
  [[nodiscard]] std::string_view name_of(const Import& import) const { return names_.c_str() + import.name; }
  /// Null if it asks for none.
  [[nodiscard]] const NeededVersion* version_of(const Import& import) const;
  [[nodiscard]] const std::map<std::uint16_t, NeededVersion>& needed_versions() const { return needed_versions_; }

  /// Whether the loader would bind a reference to this file. `version` is empty for a reference with none.
  [[nodiscard]] bool defines(std::uint32_t hash, std::string_view version) const;
  /// A file with no versions at all lacks none: the loader only warns.
  [[nodiscard]] bool lacks_version(std::string_view version) const;

  /// Roughly, in bytes.
  [[nodiscard]] std::uint64_t memory() const;

 private:
  void read_needed_versions(const DynamicSections& sections);
  void read_defined_versions(const DynamicSections& sections);
  void read_hash_table(const Region& table, std::uint64_t symbol_count);
  void build_hash_table(const DynamicSections& sections);
  void read_imports(const DynamicSections& sections, std::uint64_t count, std::uint64_t relative_relocations);
  [[nodiscard]] bool has_version(std::size_t symbol, std::string_view version) const;

  std::string names_;
  std::vector<Import> imports_;
  std::map<std::uint16_t, NeededVersion> needed_versions_;
  std::map<std::uint16_t, std::string> defined_versions_;
  std::vector<std::uint16_t> versions_;  ///< Of each symbol

  // As in .gnu.hash
  std::uint32_t first_hashed_ = 0;
  std::uint32_t bloom_shift_ = 0;
  std::vector<std::uint64_t> bloom_;
  std::vector<std::uint32_t> buckets_;
  std::vector<std::uint32_t> chains_;
};

[[nodiscard]] std::uint32_t gnu_hash(std::string_view name);

/// "c10::cuda::getCurrentCUDAStream(signed char)". A name that is not C++'s stays as it is.
[[nodiscard]] std::string demangled(std::string_view symbol);
/// The same for a message, in which a long name gives up its parameters.
[[nodiscard]] std::string readable_symbol(std::string_view symbol);

}  // namespace gpuscope::binary
