#include "sources/recorded/pasted/dcgm_sample.hpp"

#include "base/text.hpp"
#include "health/triage/clues.hpp"
#include "sources/recorded/pasted/words.hpp"

namespace gpuscope::pasted {
namespace {

constexpr std::size_t longest_series = 8192;

// Release 1 wrote its names in lower case, and some collectors do.
bool is_name_of_dcgm(std::string_view name) { return name.starts_with("DCGM_") || name.starts_with("dcgm_"); }

}  // namespace

std::optional<DcgmSample> DcgmSample::in(std::string_view line) {
  line = line.substr(0, longest_series);
  const auto open = line.find('{');
  const auto close = open == std::string_view::npos ? open : line.rfind('}');
  if (close == std::string_view::npos || close < open) return std::nullopt;
  const std::size_t start = line.substr(0, open).find_last_of(" \t>|`(") + 1;
  std::string_view rest = line.substr(close + 1);
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t|`"), rest.size()));
  DcgmSample sample{line.substr(start, close + 1 - start), line.substr(start, open - start),
                    line.substr(open, close - open), parse_real(triage::leading_word(rest, ".+-"))};
  if (sample.name.empty()) sample.name = sample.label("__name__");
  const bool is_of_dcgm = sample.name.empty() ? !sample.label("gpu|UUID").empty() : is_name_of_dcgm(sample.name);
  return is_of_dcgm ? std::optional(sample) : std::nullopt;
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

std::string_view SeriesJoiner::joined(std::string_view line) {
  if (!series_.empty()) {
    if (trim(line).empty()) return line;
    if (parse_real(trim(line.substr(0, line.find(" @"))))) return joined_ = formatted("{} {}", series_, line);
  }
  const auto sample = DcgmSample::in(line);
  // Only a range of samples, each with its time, goes on below one that has a value.
  const bool may_go_on = sample && (sample->value ? contains(line, " @") : trim(line).ends_with('}'));
  series_ = may_go_on ? sample->series : "";
  return line;
}

}  // namespace gpuscope::pasted
