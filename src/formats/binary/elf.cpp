#include "formats/binary/elf.hpp"

#include <algorithm>

#include "formats/binary/readers.hpp"
#include "model/cuda_libraries.hpp"

namespace gpuscope::binary {
namespace {

constexpr std::uint64_t max_elf_sections = 1 << 20;
// Most libraries of an environment have nothing to do with CUDA, and only the small ones are cheap to search.
constexpr std::uint64_t constants_always_searched = 256 << 10;
constexpr std::uint64_t max_constants_searched = 64 << 20;

// The fields that both classes have in the same place
constexpr Field<4, 1> ei_class;
constexpr Field<5, 1> ei_data;
constexpr Field<16, 2> e_type;
constexpr Field<18, 2> e_machine;
constexpr Field<0, 4> sh_name;
constexpr Field<4, 4> sh_type;

struct Elf32 {
  static constexpr std::size_t header_size = 52;
  static constexpr std::size_t section_size = 40;
  static constexpr Field<32, 4> e_shoff{};
  static constexpr Field<46, 2> e_shentsize{};
  static constexpr Field<48, 2> e_shnum{};
  static constexpr Field<50, 2> e_shstrndx{};
  static constexpr Field<16, 4> sh_offset{};
  static constexpr Field<20, 4> sh_size{};
  static constexpr Field<24, 4> sh_link{};
};

struct Elf64 {
  static constexpr std::size_t header_size = 64;
  static constexpr std::size_t section_size = 64;
  static constexpr Field<32, 8> e_phoff{};
  static constexpr Field<40, 8> e_shoff{};
  static constexpr Field<56, 2> e_phnum{};
  static constexpr Field<58, 2> e_shentsize{};
  static constexpr Field<60, 2> e_shnum{};
  static constexpr Field<62, 2> e_shstrndx{};
  static constexpr Field<24, 8> sh_offset{};
  static constexpr Field<32, 8> sh_size{};
  static constexpr Field<40, 4> sh_link{};
};

struct ElfSection {
  std::uint64_t name;
  std::uint64_t type;
  std::uint64_t offset;
  std::uint64_t size;
  std::uint64_t link;
};

template <class Elf>
ElfSection read_elf_section(const Region& table, std::uint64_t index) {
  const auto entry = table.record<Elf::section_size>(index * Elf::section_size, "the section table");
  return {entry.get(sh_name), entry.get(sh_type), entry.get(Elf::sh_offset), entry.get(Elf::sh_size),
          entry.get(Elf::sh_link)};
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

template <class Elf>
void visit_sections(const Region& file, const SectionVisitor& visit) {
  const auto header = file.record<Elf::header_size>(0, "the ELF header");
  if (header.get(Elf::e_shoff) == 0) return;
  if (header.get(Elf::e_shentsize) != Elf::section_size) unreadable("corrupt: a section header has the wrong size");
  const Region table = file.from(header.get(Elf::e_shoff), "the section table");

  // Numbers too large for the file's header are kept in the first section's.
  const ElfSection first = read_elf_section<Elf>(table, 0);
  const std::uint64_t count = header.get(Elf::e_shnum) == 0 ? first.size : header.get(Elf::e_shnum);
  const std::uint64_t names_index = header.get(Elf::e_shstrndx) == 0xFFFF ? first.link : header.get(Elf::e_shstrndx);
  if (count > max_elf_sections) unreadable("more than {} sections", max_elf_sections);
  if (names_index >= count) unreadable("corrupt: the table of section names is missing");

  std::vector<ElfSection> sections;
  for (std::uint64_t index = 0; index < count; ++index) {
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): the count may be a lie
    sections.push_back(read_elf_section<Elf>(table, index));
  }
  const Region names = file.slice(sections[names_index].offset, sections[names_index].size, "the section names");

  // In this order the names are read from front to back, as a stream prefers.
  std::ranges::sort(sections, {}, &ElfSection::name);
  for (const ElfSection& section : sections) {
    if (!has_bytes(section)) continue;
    visit(names.from(section.name, "a section's name").c_string(32),
          file.slice(section.offset, section.size, "a section"));
  }
}

std::string elf_platform(std::uint64_t machine) {
  switch (machine) {
    case 3: return "x86 Linux";
    case 21: return "ppc64le Linux";
    case 40: return "arm Linux";
    case 62: return "x86-64 Linux";
    case 183: return "aarch64 Linux";
    default: return formatted("Linux on CPU {}", machine);
  }
}

/// The version of the CUDA runtime that a file is linked against.
std::optional<Version> linked_runtime(const Linkage& linkage) {
  for (const std::string& name : linkage.needed) {
    const auto version = library_stem(name) == "cudart" ? library_version(name) : std::nullopt;
    if (version) return Version(version->part(0), version->part(1));
  }
  return std::nullopt;
}

void read_linkage(const DynamicSections& sections, bool has_gpu_code, Linkage& linkage) {
  read_dynamic_linking(sections, linkage);
  // One of NVIDIA's libraries names only its own parts. These matter if it has no kernels itself, as with libcudnn.
  const bool is_cuda_library = cuda_library_named(linkage.soname) != nullptr;
  if (is_cuda_library && has_gpu_code) return;
  const bool uses_cuda = !is_cuda_library && (has_gpu_code || !needed_cuda_libraries(linkage).empty());
  const std::uint64_t limit = uses_cuda ? max_constants_searched : constants_always_searched;
  if (sections.constants && sections.constants->size() <= limit) {
    find_opened_libraries(*sections.constants, linkage);
  }
}

}  // namespace

void for_each_elf_section(const Region& file, const SectionVisitor& visit) {
  switch (file.record<16>(0, "the ELF header").get(ei_class)) {
    case 1: return visit_sections<Elf32>(file, visit);
    case 2: return visit_sections<Elf64>(file, visit);
    default: unreadable("corrupt: the ELF header says neither 32 nor 64 bits");
  }
}

std::vector<std::uint64_t> elf_table_offsets(const Region& head) {
  constexpr std::uint64_t segment_size = 56;
  constexpr Field<0, 4> p_type;
  constexpr Field<8, 8> p_offset;
  constexpr std::uint64_t pt_dynamic = 2;

  if (head.size() < Elf64::header_size || head.head(5) != "\177ELF\2") return {};
  const auto header = head.record<Elf64::header_size>(0, "the ELF header");
  const std::uint64_t sections = header.get(Elf64::e_shoff);
  const std::uint64_t first = std::min(header.get(Elf64::e_phoff), head.size());
  const std::uint64_t end = std::min(first + header.get(Elf64::e_phnum) * segment_size, head.size());
  for (std::uint64_t offset = first; offset + segment_size <= end; offset += segment_size) {
    const auto segment = head.record<segment_size>(offset, "a segment");
    if (segment.get(p_type) == pt_dynamic) return {sections, segment.get(p_offset)};
  }
  return {sections};
}

void read_elf(const Region& file, GpuCode& code) {
  constexpr std::uint64_t et_exec = 2;
  constexpr std::uint64_t et_dyn = 3;
  const auto header = file.record<20>(0, "the ELF header");
  if (header.get(ei_data) == 2) return;  // No big-endian host runs CUDA.

  CodeSections sections;
  DynamicSections dynamic;
  bool has_interpreter = false;
  for_each_elf_section(file, [&](std::string_view name, const Region& bytes) {
    if (name == ".nv_fatbin") sections.loadable.push_back(bytes);
    if (name == "__nv_relfatbin") sections.relocatable.push_back(bytes);
    if (name == ".dynamic") dynamic.dynamic = bytes;
    if (name == ".dynstr") dynamic.strings = bytes;
    if (name == ".dynsym" && code.detail == Detail::with_symbols) dynamic.symbols = bytes;
    if (name == ".gnu.version") dynamic.symbol_versions = bytes;
    if (name == ".gnu.version_r") dynamic.needed_versions = bytes;
    if (name == ".gnu.version_d") dynamic.defined_versions = bytes;
    if (name == ".gnu.hash") dynamic.gnu_hash = bytes;
    if (name == ".rela.dyn") dynamic.relocations = bytes;
    if (name == ".rela.plt") dynamic.call_relocations = bytes;
    if (name == ".rodata") dynamic.constants = bytes;
    if (name == ".interp") has_interpreter = true;
  });
  read_code_sections(sections, code);
  if (header.get(e_type) != et_exec && header.get(e_type) != et_dyn) return;

  Linkage linkage{.platform = elf_platform(header.get(e_machine))};
  if (header.get(ei_class) == 2) read_linkage(dynamic, !sections.loadable.empty(), linkage);
  const bool is_program = header.get(e_type) == et_exec || (has_interpreter && linkage.soname.empty());
  linkage.kind = is_program ? Linkage::Kind::program : Linkage::Kind::library;
  if (!code.knows_toolkit()) code.note_toolkit(linked_runtime(linkage));
  code.linkage = std::move(linkage);
}

}  // namespace gpuscope::binary
