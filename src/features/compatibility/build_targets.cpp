#include <algorithm>
#include <gpuscope/compatibility.hpp>

#include "base/text.hpp"
#include "features/compatibility/steps.hpp"
#include "model/names.hpp"
#include "model/products.hpp"

namespace gpuscope {
namespace {

std::string spell_target(const Target& target, BuildSyntax syntax, bool ptx, bool newest) {
  std::string number = target.number();
  if (syntax == BuildSyntax::cmake) {
    // A bare number is machine code and PTX, so here it is the others that change.
    return ptx && !newest ? number + "-real" : number;
  }
  if (syntax == BuildSyntax::torch) {
    number.insert(std::to_string(target.capability.major).size(), ".");
    return ptx && newest ? number + "+PTX" : number;
  }
  const std::string sass = formatted("-gencode arch=compute_{0},code=sm_{0}", number);
  return ptx && newest ? formatted("{0} -gencode arch=compute_{1},code=compute_{1}", sass, number) : sass;
}

/// People leave out the brand, as in "RTX 5090", or all but the number, or the space.
std::optional<Target> target_of_product(std::string_view typed) {
  std::string name = upper(trim(typed));
  const bool has_series = name.starts_with("RTX") || name.starts_with("GTX");
  if (has_series && name.size() > 3 && name[3] != ' ') name.insert(3, " ");
  for (const std::string_view ending : {"TI", "SUPER"}) {
    if (name.ends_with(ending) && name.size() > ending.size()) name.insert(name.size() - ending.size(), " ");
  }
  if (name.ends_with(" ADA")) name += " GENERATION";
  for (const std::string_view brand : {"", "GEFORCE ", "GEFORCE RTX ", "GEFORCE GTX "}) {
    if (const auto capability = infer_capability("", formatted("{}{}", brand, name))) return Target{*capability};
  }
  if (!name.starts_with("RTX PRO")) return std::nullopt;
  const auto capability = infer_capability("", name + " BLACKWELL");
  return capability ? std::optional(Target{*capability}) : std::nullopt;
}

struct NamedTarget {
  Target target;
  std::string product{};  ///< Empty if it was given as an architecture
};

/// A piece between commas: words that each name a target or a product, or else the name of one product.
Result<std::vector<NamedTarget>> parse_piece(std::string_view piece) {
  std::vector<NamedTarget> targets;
  bool each_word_known = true;
  for (const std::string_view word : split(piece, ' ')) {
    if (trim(word).empty()) continue;
    if (const auto target = Target::parse(word)) {
      targets.push_back({*target});
    } else if (const auto product = target_of_product(word)) {
      targets.push_back({*product, printable(trim(word))});
    } else {
      each_word_known = false;
    }
  }
  if (each_word_known) return targets;
  if (const auto product = target_of_product(piece)) return std::vector{NamedTarget{*product, printable(trim(piece))}};
  return bad_input("{} is no architecture or GPU that gpuscope knows; write it as sm_90, 9.0, T4 or 'RTX 5090'",
                   in_quotes(trim(piece)));
}

Result<std::vector<NamedTarget>> parse_named_targets(std::string_view list) {
  std::string text(list);
  std::ranges::replace(text, ';', ',');
  std::vector<NamedTarget> targets;
  for (const std::string_view piece : split(text, ',')) {
    const auto found = parse_piece(piece);
    if (!found) return found;
    targets.insert(targets.end(), found->begin(), found->end());
  }
  if (targets.empty()) return bad_input("the list of architectures is empty; write it as sm_80,sm_90");
  return targets;
}

std::vector<Target> without_names(const std::vector<NamedTarget>& named_targets) {
  std::vector<Target> targets(named_targets.size());
  std::ranges::transform(named_targets, targets.begin(), &NamedTarget::target);
  return targets;
}

}  // namespace

Result<std::vector<Target>> parse_targets(std::string_view list) {
  return parse_named_targets(list).map(without_names);
}

Result<Machine> machine_for_target_list(std::string_view list) {
  return parse_named_targets(list).map([](const std::vector<NamedTarget>& targets) {
    Machine machine = machine_for_targets(without_names(targets));
    for (std::size_t index = 0; index < targets.size(); ++index) {
      if (!targets[index].product.empty()) machine.gpus[index].set(field("name"), targets[index].product);
    }
    return machine;
  });
}

Result<BuildSyntax> parse_build_syntax(std::string_view name) {
  constexpr std::string_view names[] = {"cmake", "torch", "nvcc"};
  if (const auto syntax = named<BuildSyntax>(lower(trim(name)), names)) return *syntax;
  return bad_input("{} is not cmake, torch or nvcc{}", in_quotes(name), suggestion(name, names));
}

std::string build_targets(std::vector<Target> targets, BuildSyntax syntax, bool ptx) {
  std::ranges::sort(targets);
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  std::vector<std::string> words;
  words.reserve(targets.size());
  for (const Target& target : targets) words.push_back(spell_target(target, syntax, ptx, target == targets.back()));
  return join(words, syntax == BuildSyntax::nvcc ? " " : ";");
}

}  // namespace gpuscope
