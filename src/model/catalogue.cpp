#include <gpuscope/catalogue.hpp>

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"
#include "os/fork.hpp"

namespace gpuscope {
namespace {

struct IgnoringCase {
  std::size_t operator()(std::string_view name) const {
    std::size_t hash = 0;
    for (const char letter : name) hash = hash * 31 + static_cast<unsigned char>(letter | 0x20);
    return hash;
  }
  bool operator()(std::string_view a, std::string_view b) const { return a == b || equal_ignoring_case(a, b); }
};

using NameIndex = std::unordered_map<std::string_view, FieldId, IgnoringCase, IgnoringCase>;

NameIndex index_names() {
  NameIndex names(2 * field_count);
  for (const FieldId id : all_fields()) {
    names.emplace(describe(id).name, id);
    if (!describe(id).alias.empty()) names.emplace(describe(id).alias, id);
  }
  // cuda.h keeps these older spellings beside the present ones.
  names.insert({{"cuda.shared_memory_per_block", field("cuda.max_shared_memory_per_block")},
                {"cuda.registers_per_block", field("cuda.max_registers_per_block")},
                {"cuda.maximum_texture2d_array_width", field("cuda.maximum_texture2d_layered_width")},
                {"cuda.maximum_texture2d_array_height", field("cuda.maximum_texture2d_layered_height")},
                {"cuda.maximum_texture2d_array_numslices", field("cuda.maximum_texture2d_layered_layers")},
                {"cuda.virtual_address_management_supported", field("cuda.virtual_memory_management_supported")}});
  return names;
}

struct FieldNames {
  NameIndex index = index_names();
};

}  // namespace

std::optional<FieldId> find_field(std::string_view name) {
  const NameIndex& names = os::process_wide<FieldNames>().index;
  const auto found = names.find(trim(name));
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

Result<FieldId> parse_field(std::string_view name) {
  if (const auto id = find_field(name)) return *id;
  if (trim(name).empty()) return bad_input("a field's name is missing");
  std::vector<std::string_view> names;
  for (const Field& row : catalogue) names.insert(names.end(), {row.name, row.alias});
  const std::string hint = suggestion(trim(name), names);
  return bad_input("unknown field {}{}", in_quotes(trim(name)), hint.empty() ? "; 'gpuscope fields' lists them" : hint);
}

std::span<const Field> library_catalogue() { return catalogue; }

std::vector<FieldId> all_fields() {
  std::vector<FieldId> ids(field_count);
  std::ranges::generate(ids, [next = std::uint16_t{0}]() mutable { return FieldId{next++}; });
  std::ranges::stable_sort(ids, {}, [](FieldId id) { return describe(id).section; });
  return ids;
}

}  // namespace gpuscope
