#include "features/compatibility/binary/elf.hpp"

#include <algorithm>

#include "features/compatibility/binary/readers.hpp"

namespace gpuscope::binary {
namespace {

constexpr std::uint64_t max_elf_sections = 1 << 20;

struct ElfSection {
  std::uint64_t name;
  std::uint64_t type;
  std::uint64_t offset;
  std::uint64_t size;
  std::uint64_t link;
};

struct ElfLayout {
  bool wide;
  std::uint64_t table;
  std::uint64_t entry_size;
  std::uint64_t count;
  std::uint64_t names;
};

ElfLayout read_elf_layout(const Region& file) {
  const auto elf_class = file.record<16>(0, "the ELF header").number<4, 1>();
  if (elf_class == 1) {
    const auto header = file.record<52>(0, "the ELF header");
    return {false, header.number<32, 4>(), header.number<46, 2>(), header.number<48, 2>(), header.number<50, 2>()};
  }
  if (elf_class != 2) unreadable("corrupt: the ELF header says neither 32 nor 64 bits");
  const auto header = file.record<64>(0, "the ELF header");
  return {true, header.number<40, 8>(), header.number<58, 2>(), header.number<60, 2>(), header.number<62, 2>()};
}

ElfSection read_elf_section(const Region& table, const ElfLayout& layout, std::uint64_t index) {
  if (layout.wide) {
    const auto entry = table.record<64>(index * layout.entry_size, "the section table");
    return {entry.number<0, 4>(), entry.number<4, 4>(), entry.number<24, 8>(), entry.number<32, 8>(),
            entry.number<40, 4>()};
  }
  const auto entry = table.record<40>(index * layout.entry_size, "the section table");
  return {entry.number<0, 4>(), entry.number<4, 4>(), entry.number<16, 4>(), entry.number<20, 4>(),
          entry.number<24, 4>()};
}

bool has_bytes(const ElfSection& section) {
  constexpr std::uint64_t unused = 0;
  constexpr std::uint64_t no_bits = 8;
  // A relocatable cubin gives its shared and global memory types of the processor's own, and no bytes.
  constexpr std::uint64_t first_of_processor = 0x70000000;
  constexpr std::uint64_t cuda_compatibility = 0x70000086;
  if (section.type >= first_of_processor) return section.type == cuda_compatibility;
  return section.type != unused && section.type != no_bits && section.size > 0;
}

/// The version of the CUDA runtime that a 64-bit file is linked against, from its DT_NEEDED entries.
std::optional<Version> linked_runtime(const Region& dynamic, const Region& strings) {
  constexpr std::uint64_t needed = 1;
  constexpr std::uint64_t entries_searched = 256;
  constexpr std::string_view runtime = "libcudart.so.";
  std::vector<std::uint64_t> names;
  for (std::uint64_t index = 0; index < std::min(dynamic.size() / 16, entries_searched); ++index) {
    const auto entry = dynamic.record<16>(index * 16, "the dynamic section");
    if (entry.number<0, 8>() == needed) names.push_back(entry.number<8, 8>());
  }
  std::ranges::sort(names);
  for (const std::uint64_t offset : names) {
    const std::string name = strings.from(offset, "a library's name").c_string(32);
    if (!name.starts_with(runtime)) continue;
    if (const auto version = Version::parse(name.substr(runtime.size()))) return {{version->part(0), version->part(1)}};
  }
  return std::nullopt;
}

}  // namespace

void for_each_elf_section(const Region& file,
                          const std::function<void(std::string_view name, const Region& bytes)>& visit) {
  ElfLayout layout = read_elf_layout(file);
  if (layout.table == 0) return;
  if (layout.entry_size != (layout.wide ? 64 : 40)) unreadable("corrupt: a section header has the wrong size");
  const Region table = file.from(layout.table, "the section table");

  // Numbers too large for the file's header are kept in the first section's.
  const ElfSection first = read_elf_section(table, layout, 0);
  if (layout.count == 0) layout.count = first.size;
  if (layout.names == 0xFFFF) layout.names = first.link;
  if (layout.count > max_elf_sections) unreadable("more than {} sections", max_elf_sections);
  if (layout.names >= layout.count) unreadable("corrupt: the table of section names is missing");

  std::vector<ElfSection> sections;
  for (std::uint64_t index = 0; index < layout.count; ++index) {
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): the count may be a lie
    sections.push_back(read_elf_section(table, layout, index));
  }
  const Region names = file.slice(sections[layout.names].offset, sections[layout.names].size, "the section names");

  // In this order the names are read from front to back, as a stream prefers.
  std::ranges::sort(sections, {}, &ElfSection::name);
  for (const ElfSection& section : sections) {
    if (!has_bytes(section)) continue;
    visit(names.from(section.name, "a section's name").c_string(32),
          file.slice(section.offset, section.size, "a section"));
  }
}

void read_elf(const Region& file, GpuCode& code) {
  const auto identity = file.record<16>(0, "the ELF header");
  if (identity.number<5, 1>() == 2) return;  // No big-endian host runs CUDA.

  CodeSections sections;
  std::optional<Region> dynamic;
  std::optional<Region> strings;
  for_each_elf_section(file, [&](std::string_view name, const Region& bytes) {
    if (name == ".nv_fatbin") sections.loadable.push_back(bytes);
    if (name == "__nv_relfatbin") sections.relocatable.push_back(bytes);
    if (name == ".dynamic") dynamic = bytes;
    if (name == ".dynstr") strings = bytes;
  });
  read_code_sections(sections, code);

  const bool wide = identity.number<4, 1>() == 2;
  if (!sections.loadable.empty() && !code.knows_toolkit() && wide && dynamic && strings) {
    code.note_toolkit(linked_runtime(*dynamic, *strings));
  }
}

}  // namespace gpuscope::binary
