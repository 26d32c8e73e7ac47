#include "model/products.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gpuscope {
namespace {

struct Chips {
  std::int64_t first, last;
  Capability capability;
};

// NVIDIA gives each chip a block of PCI device ids. These follow the PCI ID Repository and, from
// Blackwell on, the list of GPUs of NVIDIA's open kernel modules.
constexpr Chips chips[] = {
    {0x06c0, 0x06df, {2, 0}},   // GF100
    {0x0dc0, 0x0dfc, {2, 1}},   // GF106, GF108
    {0x0f00, 0x0f06, {2, 1}},   // GF108
    {0x0fc0, 0x0fff, {3, 0}},   // GK107
    {0x1001, 0x102a, {3, 5}},   // GK110
    {0x102d, 0x102d, {3, 7}},   // GK210
    {0x102e, 0x103f, {3, 5}},   // GK110
    {0x1180, 0x11fc, {3, 0}},   // GK104, GK106
    {0x1280, 0x12ba, {3, 5}},   // GK208
    {0x1340, 0x13bd, {5, 0}},   // GM108, GM107
    {0x13c0, 0x1436, {5, 2}},   // GM204, GM206
    {0x15f0, 0x15f9, {6, 0}},   // GP100
    {0x1617, 0x1667, {5, 2}},   // GM204
    {0x174d, 0x179c, {5, 0}},   // GM108, GM107
    {0x17c2, 0x17fd, {5, 2}},   // GM200
    {0x1b00, 0x1d56, {6, 1}},   // GP102 to GP108
    {0x1d81, 0x1df6, {7, 0}},   // GV100
    {0x1e02, 0x1ff9, {7, 5}},   // TU102 to TU106, TU117
    {0x2082, 0x20fd, {8, 0}},   // GA100
    {0x2182, 0x21d1, {7, 5}},   // TU116
    {0x2200, 0x223f, {8, 6}},   // GA102
    {0x2302, 0x2348, {9, 0}},   // GH100
    {0x2414, 0x25fb, {8, 6}},   // GA103 to GA107
    {0x2681, 0x28f8, {8, 9}},   // AD102 to AD107
    {0x2900, 0x29ff, {10, 0}},  // GB100, GB102
    {0x2b80, 0x2c7f, {12, 0}},  // GB202, GB203
    {0x2d00, 0x2dff, {12, 0}},  // GB206, GB207
    {0x2e12, 0x2e12, {12, 1}},  // GB10
    {0x2f00, 0x2f7f, {12, 0}},  // GB205
    {0x3182, 0x31c3, {10, 3}},  // B300, GB300
};

struct Product {
  std::string_view words;  ///< Whole words of the name; # is any digit, and a last * any letters
  Capability capability;
};

// clang-format off
constexpr Product products[] = {
    {"GRID K520", {3, 0}}, {"GRID K340", {3, 0}}, {"GRID K1", {3, 0}}, {"GRID K2", {3, 0}}, {"TESLA K10", {3, 0}},
    {"GTX 6#0", {3, 0}}, {"GTX 760", {3, 0}}, {"GTX 770", {3, 0}}, {"QUADRO K2000", {3, 0}}, {"QUADRO K4000", {3, 0}},
    {"QUADRO K4200", {3, 0}}, {"QUADRO K5000", {3, 0}},
    {"K20*", {3, 5}}, {"K40*", {3, 5}}, {"GTX 780", {3, 5}}, {"GTX TITAN BLACK", {3, 5}}, {"GTX TITAN Z", {3, 5}},
    {"GT 710", {3, 5}}, {"QUADRO K6000", {3, 5}}, {"QUADRO K5200", {3, 5}},
    {"K80", {3, 7}},
    {"QUADRO K620", {5, 0}}, {"QUADRO K1200", {5, 0}}, {"QUADRO K2200", {5, 0}}, {"940MX", {5, 0}}, {"MX110", {5, 0}},
    {"MX130", {5, 0}}, {"QUADRO M2000", {5, 2}}, {"QUADRO M4000", {5, 2}}, {"QUADRO M5000", {5, 2}}, {"QUADRO M6000", {5, 2}},
    {"TESLA M10", {5, 0}}, {"GRID M10", {5, 0}}, {"M40", {5, 2}}, {"M60", {5, 2}},
    {"GTX 750", {5, 0}}, {"GTX 9#0", {5, 2}}, {"GTX 950M", {5, 0}}, {"GTX 960M", {5, 0}}, {"GTX 970M", {5, 2}},
    {"GTX 980M", {5, 2}}, {"GTX TITAN X", {5, 2}},
    {"P100*", {6, 0}},
    {"P4", {6, 1}}, {"P6", {6, 1}}, {"P40", {6, 1}}, {"GTX 10#0", {6, 1}}, {"GT 1030", {6, 1}}, {"TITAN XP", {6, 1}},
    {"QUADRO P###", {6, 1}}, {"QUADRO P####", {6, 1}}, {"MX150", {6, 1}}, {"MX2#0", {6, 1}}, {"MX3#0", {6, 1}},
    {"V100*", {7, 0}}, {"TITAN V", {7, 0}}, {"QUADRO GV100", {7, 0}},
    {"T4", {7, 5}}, {"T4G", {7, 5}}, {"GTX 16#0", {7, 5}}, {"RTX 2060", {7, 5}}, {"RTX 2070", {7, 5}}, {"RTX 2080", {7, 5}},
    {"T400", {7, 5}}, {"T500", {7, 5}}, {"T550", {7, 5}}, {"T600", {7, 5}}, {"T1000", {7, 5}}, {"T1200", {7, 5}},
    {"T2000", {7, 5}}, {"MX450", {7, 5}}, {"MX550", {7, 5}},
    {"QUADRO RTX", {7, 5}}, {"TITAN RTX", {7, 5}}, {"GRID RTX6000*", {7, 5}}, {"GRID RTX8000*", {7, 5}},
    {"A30*", {8, 0}}, {"A100*", {8, 0}}, {"A800*", {8, 0}},
    {"A2", {8, 6}}, {"A10", {8, 6}}, {"A10G", {8, 6}}, {"A10M", {8, 6}}, {"A16", {8, 6}}, {"A40", {8, 6}},
    {"RTX A###", {8, 6}}, {"RTX A####", {8, 6}}, {"RTXA####", {8, 6}}, {"RTX 2050", {8, 6}},
    {"GEFORCE RTX 3050 A", {8, 9}}, {"GEFORCE RTX 30#0", {8, 6}},  // The first is an Ada chip under an Ampere name.
    {"ORIN", {8, 7}},
    {"L2", {8, 9}}, {"L4", {8, 9}}, {"L20", {8, 9}}, {"L40*", {8, 9}}, {"ADA", {8, 9}}, {"RTX 2000 ADA", {8, 9}},
    {"GEFORCE RTX 40#0", {8, 9}},
    {"H20*", {9, 0}}, {"H100*", {9, 0}}, {"H200*", {9, 0}}, {"H800*", {9, 0}}, {"GH200", {9, 0}},
    {"B200*", {10, 0}}, {"GB200", {10, 0}},
    {"B300*", {10, 3}}, {"GB300", {10, 3}},
    {"THOR", {11, 0}},
    {"GEFORCE RTX 50#0", {12, 0}}, {"RTX PRO #### BLACKWELL", {12, 0}}, {"RTX PRO ### BLACKWELL", {12, 0}},
    {"GB10", {12, 1}},
};
// clang-format on

// nvidia-smi's table ends a name that is too long with this.
constexpr std::string_view cut_mark = "...";

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }

enum class Match { no, whole, so_far };

// The text starts at a word. A name that is complete ends in a space, so only a cut one can match `so_far`.
Match match_words(std::string_view text, std::string_view pattern) {
  for (const char wanted : pattern) {
    if (wanted == '*') {
      text.remove_prefix(std::min(text.find_first_of(" 0123456789"), text.size()));
      continue;
    }
    if (text.empty()) return Match::so_far;
    if (wanted == '#' ? !is_decimal_digit(text.front()) : text.front() != wanted) return Match::no;
    text.remove_prefix(1);
  }
  if (text.empty()) return Match::so_far;
  return text.front() == ' ' ? Match::whole : Match::no;
}

// "RTX 208" can only be an RTX 2080. "K" need not be a K80 just because the table above has no other.
bool tells_enough(std::string_view rest) { return rest.size() >= 4 && std::ranges::any_of(rest, is_decimal_digit); }

std::optional<Capability> capability_by_name(std::string_view name) {
  const bool cut = name.ends_with(cut_mark);
  std::string words = cut ? upper(name.substr(0, name.size() - cut_mark.size())) : upper(name) + ' ';
  std::ranges::replace(words, '-', ' ');
  for (std::size_t start = 0; start < words.size(); ++start) {
    if (start > 0 && words[start - 1] != ' ') continue;
    const auto rest = std::string_view(words).substr(start);
    std::optional<Capability> possible;
    for (const Product& product : products) {
      if (product.words.front() != rest.front()) continue;
      const Match match = match_words(rest, product.words);
      if (match == Match::no || (match == Match::so_far && !cut)) continue;
      if (possible && possible != product.capability) return std::nullopt;
      if (match == Match::whole) return product.capability;
      possible = product.capability;
    }
    if (possible) return tells_enough(rest) ? possible : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Capability> infer_capability(std::string_view device_id, std::string_view name) {
  const bool is_nvidia = device_id.size() == 10 && device_id.ends_with("10DE");
  const auto device = is_nvidia ? parse_integer(device_id.substr(2, 4), 16).value_or(0) : 0;
  for (const auto& [first, last, capability] : chips) {
    if (device >= first && device <= last) return capability;
  }
  return capability_by_name(name);
}

bool is_geforce(std::string_view name) {
  const std::string words = upper(name);
  if (words.find("GEFORCE") != std::string::npos || words.starts_with("GTX")) return true;
  // GeForce's numbers end in 50 to 90, and those of the workstation cards in 00, or 80 for the RTX 5880.
  const std::string_view number = trim(std::string_view(words).substr(words.starts_with("RTX") ? 3 : 0)).substr(0, 4);
  return parse_integer(number) >= 2000 && number[1] == '0' && number[2] >= '5';
}

bool is_product_name(std::string_view name) {
  constexpr std::string_view brands[] = {"NVIDIA ", "GEFORCE ", "TESLA ",         "QUADRO ",
                                         "TITAN ",  "GRID ",    "GRAPHICS DEVICE"};
  const std::string words = upper(name);
  // A vGPU's license has a product name too, such as NVIDIA RTX Virtual Workstation.
  if (words.find("VIRTUAL") != std::string::npos || words.size() > 96) return false;
  // A sentence may start with a brand too. Names have one word in lower case, as in "with Max-Q Design".
  const auto plain_words = std::ranges::count_if(split(name, ' '), [](std::string_view word) {
    return word.size() > 1 && word[0] != '.' && word != "with" &&
           word.find_first_not_of("abcdefghijklmnopqrstuvwxyz.:") == word.npos;
  });
  if (plain_words > 0 && (!capability_by_name(name) || (plain_words > 2 && name != lower(name)))) return false;
  if (std::ranges::any_of(brands, [&](auto brand) { return words.starts_with(brand); })) return true;
  // Driver 450 wrote "A100-SXM4-40GB", and a Jetson is "Orin (nvgpu)".
  return words.ends_with("(NVGPU)") || (capability_by_name(name) && std::ranges::any_of(words, is_decimal_digit));
}

}  // namespace gpuscope
