#include "sources/recorded/pasted/dcgm_sample.hpp"

#include "base/text.hpp"
#include "health/triage/clues.hpp"
#include "sources/recorded/pasted/words.hpp"

namespace gpuscope::pasted {

std::optional<DcgmSample> DcgmSample::in(std::string_view line) {
  const auto start = line.find("DCGM_");
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view name = triage::leading_word(line.substr(start));
  const std::string_view rest = line.substr(start + name.size());
  const auto end = rest.rfind('}');
  if (!rest.starts_with('{') || end == std::string_view::npos) return std::nullopt;
  const auto value = parse_real(triage::leading_word(trim(rest.substr(end + 1)), ".+-"));
  if (!value) return std::nullopt;
  return DcgmSample{name, rest.substr(0, end), *value};
}

std::string_view DcgmSample::label(std::string_view names) const {
  for (const auto wanted : split(names, '|')) {
    for (auto at = labels.find(wanted); at != std::string_view::npos; at = labels.find(wanted, at + 1)) {
      const std::string_view rest = labels.substr(at + wanted.size());
      if (!contains("{, ", labels[at - 1]) || !rest.starts_with("=\"") || rest.starts_with("=\"\"")) continue;
      return rest.substr(2, rest.find('"', 2) - 2);
    }
  }
  return {};
}

}  // namespace gpuscope::pasted
