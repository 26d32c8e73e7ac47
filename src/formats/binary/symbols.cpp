// By the ELF specification, and glibc's dl-lookup.c and dl-version.c.
#include "formats/binary/symbols.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

namespace gpuscope::binary {
namespace {

constexpr std::uint64_t max_symbols = 4'000'000;  // TensorFlow has 500,000.
constexpr std::uint64_t max_versions = 1024;
constexpr std::size_t max_version_name = 255;
constexpr std::size_t max_symbol_name = 64 << 10;
constexpr std::uint64_t max_names_read = 32 << 20;
constexpr std::uint64_t max_relocations = 16'000'000;

constexpr std::uint64_t symbol_size = 24;
constexpr Field<0, 4> st_name;
constexpr Field<4, 1> st_info;
constexpr Field<6, 2> st_shndx;
constexpr std::uint64_t stb_local = 0;
constexpr std::uint64_t stb_global = 1;

constexpr std::uint16_t hidden_version = 0x8000;
constexpr std::uint16_t base_version = 1;

template <class Number>
std::vector<Number> read_numbers(const Region& table, std::uint64_t offset, std::uint64_t count) {
  static_assert(std::endian::native == std::endian::little);
  if (count > max_symbols) unreadable("more than {} symbols", max_symbols);
  const Region bytes = table.slice(offset, count * sizeof(Number), "a table of symbols");
  std::vector<Number> numbers(count);
  bytes.copy_to({reinterpret_cast<std::uint8_t*>(numbers.data()), bytes.size()});
  return numbers;
}

/// Calls `visit` with each entry of a table from `first` on. Reading them a block at a time is ten times as fast.
template <std::size_t Size, class Visit>
void for_each_entry(const Region& table, std::uint64_t first, std::uint64_t end, const Visit& visit) {
  constexpr std::uint64_t block = 2048;
  std::vector<Record<Size>> entries;
  for (std::uint64_t index = first; index < end;) {
    entries.resize(std::min(block, end - index));
    table.from(index * Size, "a table").copy_to({entries.front().bytes.data(), entries.size() * Size});
    for (const Record<Size>& entry : entries) visit(index++, entry);
  }
}

/// Which of the first `count` symbols some relocation refers to.
std::vector<bool> referred_symbols(const std::optional<Region>& table, std::uint64_t first, std::uint64_t count) {
  constexpr std::size_t relocation_size = 24;
  constexpr Field<12, 4> r_sym;
  std::vector<bool> referred(count);
  if (!table) return referred;
  const std::uint64_t end = table->size() / relocation_size;
  if (end > max_relocations) unreadable("more than {} relocations", max_relocations);
  try {
    for_each_entry<relocation_size>(*table, first, end, [&](std::uint64_t /*index*/, const auto& relocation) {
      if (const std::uint64_t symbol = relocation.get(r_sym); symbol < count) referred[symbol] = true;
    });
  } catch (const NotKept&) {
    referred.assign(count, true);  // As nearly all are
  }
  return referred;
}

std::string string_at(const DynamicSections& sections, std::uint64_t offset, std::size_t limit) {
  return sections.strings->from(offset, "a name").c_string(limit);
}

}  // namespace

Symbols::Symbols(const DynamicSections& sections, std::uint64_t relative_relocations) {
  const std::uint64_t count = sections.symbols->size() / symbol_size;
  if (count > max_symbols) unreadable("more than {} symbols", max_symbols);
  if (sections.symbol_versions) versions_ = read_numbers<std::uint16_t>(*sections.symbol_versions, 0, count);
  read_needed_versions(sections);
  read_defined_versions(sections);
  if (sections.gnu_hash) read_hash_table(*sections.gnu_hash, count);
  // The undefined symbols come before those that are hashed.
  read_imports(sections, chains_.empty() ? count : first_hashed_, relative_relocations);
  if (!sections.gnu_hash) build_hash_table(sections);
}

void Symbols::read_needed_versions(const DynamicSections& sections) {
  constexpr Field<2, 2> vn_cnt;
  constexpr Field<4, 4> vn_file;
  constexpr Field<8, 4> vn_aux;
  constexpr Field<12, 4> vn_next;
  constexpr Field<4, 2> vna_flags;
  constexpr Field<6, 2> vna_other;
  constexpr Field<8, 4> vna_name;
  constexpr Field<12, 4> vna_next;
  constexpr std::uint64_t ver_flg_weak = 2;

  if (!sections.needed_versions) return;
  const Region& table = *sections.needed_versions;
  std::uint64_t room = max_versions;
  for (std::uint64_t offset = 0; room > 0; --room) {
    const auto need = table.record<16>(offset, "a needed version");
    const std::string library = string_at(sections, need.get(vn_file), max_version_name);
    std::uint64_t place = offset + need.get(vn_aux);
    for (std::uint64_t left = need.get(vn_cnt); left > 0 && room > 1; --left, --room) {
      const auto version = table.record<16>(place, "a needed version");
      needed_versions_[static_cast<std::uint16_t>(version.get(vna_other) & ~std::uint64_t{hidden_version})] = {
          library, string_at(sections, version.get(vna_name), max_version_name),
          (version.get(vna_flags) & ver_flg_weak) != 0};
      place += version.get(vna_next);
    }
    if (need.get(vn_next) == 0) break;
    offset += need.get(vn_next);
  }
}

void Symbols::read_defined_versions(const DynamicSections& sections) {
  constexpr Field<4, 2> vd_ndx;
  constexpr Field<12, 4> vd_aux;
  constexpr Field<16, 4> vd_next;
  constexpr Field<0, 4> vda_name;

  if (!sections.defined_versions) return;
  const Region& table = *sections.defined_versions;
  for (std::uint64_t offset = 0, room = max_versions; room > 0; --room) {
    const auto version = table.record<20>(offset, "a defined version");
    const auto name = table.record<8>(offset + version.get(vd_aux), "a defined version");
    defined_versions_[static_cast<std::uint16_t>(version.get(vd_ndx))] =
        string_at(sections, name.get(vda_name), max_version_name);
    if (version.get(vd_next) == 0) break;
    offset += version.get(vd_next);
  }
}

void Symbols::read_hash_table(const Region& table, std::uint64_t symbol_count) {
  const auto header = read_numbers<std::uint32_t>(table, 0, 4);
  first_hashed_ = header[1];
  bloom_shift_ = header[3] % 32;
  if (first_hashed_ > symbol_count) unreadable("corrupt: the hash table starts past the last symbol");
  bloom_ = read_numbers<std::uint64_t>(table, 16, header[2]);
  const std::uint64_t buckets = 16 + 8 * bloom_.size();
  buckets_ = read_numbers<std::uint32_t>(table, buckets, header[0]);
  const std::uint64_t chains = buckets + 4 * buckets_.size();
  chains_ =
      read_numbers<std::uint32_t>(table, chains, std::min(symbol_count - first_hashed_, (table.size() - chains) / 4));
}

/// NVIDIA's libraries have only the older kind of table, whose hashes are not listed.
void Symbols::build_hash_table(const DynamicSections& sections) {
  struct Export {
    std::uint32_t hash;
    std::uint16_t version;
  };
  if (sections.strings->size() > max_names_read) unreadable("its symbols' names are past the limit");
  const std::string names = sections.strings->head(max_names_read);
  std::uint64_t room = 4 * max_names_read;  // Names may overlap.
  std::vector<Export> exports;
  const std::uint64_t count = sections.symbols->size() / symbol_size;
  for_each_entry<symbol_size>(*sections.symbols, 0, count, [&](std::uint64_t index, const auto& symbol) {
    if (symbol.get(st_shndx) == 0 || symbol.get(st_info) >> 4 == stb_local || symbol.get(st_name) >= names.size())
      return;
    const std::string_view name = names.c_str() + symbol.get(st_name);
    if (name.size() > room) unreadable("its symbols' names are past the limit");
    room -= name.size();
    exports.push_back({gnu_hash(name), index < versions_.size() ? versions_[index] : base_version});
  });

  buckets_.assign(exports.size() / 2 + 1, 0);
  const auto bucket_of = [&](const Export& each) { return each.hash % buckets_.size(); };
  std::ranges::sort(exports, {}, bucket_of);
  first_hashed_ = 1;  // A bucket that holds 0 is empty.
  versions_.assign(1, 0);
  for (std::size_t index = 0; index < exports.size(); ++index) {
    const std::size_t bucket = bucket_of(exports[index]);
    if (buckets_[bucket] == 0) buckets_[bucket] = static_cast<std::uint32_t>(index + first_hashed_);
    const bool is_last = index + 1 == exports.size() || bucket_of(exports[index + 1]) != bucket;
    chains_.push_back((exports[index].hash & ~1U) | (is_last ? 1U : 0U));
    versions_.push_back(exports[index].version);
  }
}

void Symbols::read_imports(const DynamicSections& sections, std::uint64_t count, std::uint64_t relative_relocations) {
  const std::vector<bool> bound_at_once = referred_symbols(sections.relocations, relative_relocations, count);
  const std::vector<bool> called = referred_symbols(sections.call_relocations, 0, count);
  for_each_entry<symbol_size>(*sections.symbols, 0, count, [&](std::uint64_t index, const auto& symbol) {
    if (symbol.get(st_shndx) != 0 || symbol.get(st_info) >> 4 != stb_global) return;
    if (!bound_at_once[index] && !called[index]) return;
    const Import import{
        .name = static_cast<std::uint32_t>(symbol.get(st_name)),
        .version = static_cast<std::uint16_t>(index < versions_.size() ? versions_[index] & ~hidden_version : 0),
        .is_call = !bound_at_once[index]};
    // glibc never takes a symbol out of a version, so there the version says it all.
    const NeededVersion* version = version_of(import);
    if (!version || !version->name.starts_with("GLIBC_2")) imports_.push_back(import);
  });

  std::ranges::sort(imports_, {}, &Import::name);  // So that the names are read from front to back.
  for (Import& import : imports_) {
    const std::string name = string_at(sections, import.name, max_symbol_name);
    import.name = static_cast<std::uint32_t>(names_.size());
    import.hash = gnu_hash(name);
    names_.append(name.c_str(), name.size() + 1);
    if (names_.size() > max_names_read) unreadable("its symbols' names are past the limit");
  }
  names_.shrink_to_fit();
}

const Symbols::NeededVersion* Symbols::version_of(const Import& import) const {
  const auto found = needed_versions_.find(import.version);
  return found == needed_versions_.end() ? nullptr : &found->second;
}

bool Symbols::has_version(std::size_t symbol, std::string_view version) const {
  if (symbol >= versions_.size()) return true;
  const bool is_hidden = (versions_[symbol] & hidden_version) != 0;
  const auto index = static_cast<std::uint16_t>(versions_[symbol] & ~hidden_version);
  if (version.empty()) return !is_hidden || index <= base_version + 1;
  const auto own = defined_versions_.find(index);
  // A program's copy of a library's variable has the version that the program needs.
  return index <= base_version || own == defined_versions_.end() || own->second == version;
}

bool Symbols::defines(std::uint32_t hash, std::string_view version) const {
  constexpr std::uint32_t longest_chain = 4096;
  if (buckets_.empty()) return false;
  if (!bloom_.empty()) {
    const std::uint64_t word = bloom_[hash / 64 & (bloom_.size() - 1)];
    if ((word >> hash % 64 & word >> (hash >> bloom_shift_) % 64 & 1) == 0) return false;
  }
  const std::uint32_t first = buckets_[hash % buckets_.size()];
  if (first == 0 || first < first_hashed_) return false;
  const std::size_t start = first - first_hashed_;
  for (std::size_t link = start; link < std::min(chains_.size(), start + longest_chain); ++link) {
    if ((chains_[link] ^ hash) >> 1 == 0 && has_version(link + first_hashed_, version)) return true;
    if ((chains_[link] & 1) != 0) break;
  }
  return false;
}

bool Symbols::lacks_version(std::string_view version) const {
  return !defined_versions_.empty() &&
         std::ranges::none_of(defined_versions_, [&](const auto& each) { return each.second == version; });
}

std::uint64_t Symbols::memory() const {
  constexpr std::uint64_t per_version = 160;
  return sizeof(Symbols) + names_.size() + imports_.size() * sizeof(Import) + 2 * versions_.size() + 8 * bloom_.size() +
         4 * (buckets_.size() + chains_.size()) + per_version * (needed_versions_.size() + defined_versions_.size());
}

std::uint32_t gnu_hash(std::string_view name) {
  std::uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
  return hash;
}

std::string demangled(std::string_view symbol) {
  // Two back references, as S_ and T1_ are, can double the text, so a crafted name could take forever.
  constexpr std::size_t longest = 1024;
  constexpr std::size_t most_references = 32;
  std::string name(symbol);
  if (!symbol.starts_with("_Z") || symbol.size() > longest) return name;
  std::size_t references = 0;
  for (std::size_t end = 3; end < symbol.size(); ++end) {
    if (symbol[end] == '_' && symbol.substr(end - 3, 3).find_first_of("ST") != std::string_view::npos) ++references;
  }
  if (references > most_references) return name;
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                         &std::free);
  return text ? text.get() : name;
}

std::string readable_symbol(std::string_view symbol) {
  constexpr std::size_t longest = 100;
  const std::string text = demangled(symbol);
  // A name may start with "(anonymous namespace)".
  return text.size() > longest ? text.substr(0, std::min(text.find('(', 1), longest)) + "(...)" : text;
}

}  // namespace gpuscope::binary
