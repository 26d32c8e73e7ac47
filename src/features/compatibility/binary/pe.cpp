#include "features/compatibility/binary/readers.hpp"

namespace gpuscope::binary {
namespace {

/// A name is cut to eight bytes, except that in an object "/123" points into the strings after the symbols.
std::string coff_section_name(const Region& file, const Record<20>& header, const Region& section) {
  std::string name = section.c_string(8);
  const auto offset = name.starts_with('/') ? parse_integer(name.substr(1)) : std::nullopt;
  if (!offset || header.number<8, 4>() == 0) return name;
  const Region strings = file.from(header.number<8, 4>() + 18 * header.number<12, 4>(), "the string table");
  return strings.from(static_cast<std::uint64_t>(*offset), "a section's name").c_string(8);
}

void read_coff_at(const Region& file, std::uint64_t start, GpuCode& code) {
  constexpr std::uint64_t entry_size = 40;
  const auto header = file.record<20>(start, "the COFF header");
  const Region table =
      file.slice(start + 20 + header.number<16, 2>(), header.number<2, 2>() * entry_size, "the section table");
  CodeSections sections;
  for (std::uint64_t offset = 0; offset < table.size(); offset += entry_size) {
    const auto section = table.record<entry_size>(offset, "the section table");
    if (section.number<20, 4>() == 0) continue;  // It has no bytes in the file.
    // The size on disk is rounded up. An object leaves the size in memory at 0.
    const auto in_memory = section.number<8, 4>();
    const auto size = std::min(section.number<16, 4>(), in_memory == 0 ? UINT32_MAX : in_memory);
    const Region bytes = file.slice(section.number<20, 4>(), size, "a section");
    const std::string name = coff_section_name(file, header, table.from(offset, "the section table"));
    if (name == ".nv_fatb") sections.loadable.push_back(bytes);
    if (name == "__nv_rel") sections.relocatable.push_back(bytes);
  }
  read_code_sections(sections, code);
}

}  // namespace

void read_pe(const Region& file, GpuCode& code) {
  read_coff_at(file, file.record<4>(60, "the DOS header").number<0, 4>() + 4, code);
}

void read_coff(const Region& file, GpuCode& code) { read_coff_at(file, 0, code); }

}  // namespace gpuscope::binary
