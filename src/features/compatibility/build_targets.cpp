#include <algorithm>
#include <gpuscope/compatibility.hpp>

#include "base/text.hpp"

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

}  // namespace

Result<std::vector<Target>> parse_targets(std::string_view list) {
  std::string text(list);
  std::ranges::replace_if(text, [](char letter) { return letter == ';' || letter == ' '; }, ',');
  std::vector<Target> targets;
  for (const std::string_view word : split(text, ',')) {
    if (trim(word).empty()) continue;
    const auto target = Target::parse(word);
    if (!target) return bad_input("{} is not an architecture; write it as sm_90, 90 or 9.0", in_quotes(word));
    targets.push_back(*target);
  }
  if (targets.empty()) return bad_input("the list of architectures is empty; write it as sm_80,sm_90");
  return targets;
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
