#include "features/card_test/fleet/host_list.hpp"

#include <cctype>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "os/file_kind.hpp"
#include "os/files.hpp"

namespace gpuscope::card_test {
namespace {

using HostNames = std::vector<std::string>;

constexpr std::size_t most_listed_hosts = 100'000;
constexpr std::size_t longest_host_name = 255;
constexpr std::size_t largest_host_file = 16 << 20;

tl::unexpected<Error> too_many_hosts() { return bad_input("it names more than {} hosts", most_listed_hosts); }

/// "01-03,7" is 01, 02, 03 and 7. A range keeps the width of its first number.
Result<HostNames> numbers_in_brackets(std::string_view ranges) {
  HostNames numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const auto ends = split(range, '-');
    const auto first = parse_integer(ends.front());
    const auto last = parse_integer(ends.back());
    if (ends.size() > 2 || range.find_first_not_of("0123456789-") != std::string_view::npos || !first || !last ||
        *first > *last) {
      return bad_input("{} is not a number or a range such as 01-16", in_quotes(range));
    }
    if (static_cast<std::size_t>(*last - *first) + numbers.size() >= most_listed_hosts) return too_many_hosts();
    for (std::int64_t step = 0; step <= *last - *first; ++step) {
      numbers.push_back(formatted("{:0{}}", *first + step, std::min(ends.front().size(), longest_host_name)));
    }
  }
  return numbers;
}

bool is_host_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_' || c == '.';
}

/// Takes one entry, such as "rack[1-2]-gpu[1-4]", off the front of the list.
Result<HostNames> take_host_entry(std::string_view& list) {
  HostNames names{""};
  while (!list.empty() && (list.front() == '[' || is_host_character(list.front()))) {
    Result<HostNames> endings = HostNames{std::string(1, list.front())};
    std::size_t end = 0;
    if (list.front() == '[') {
      end = list.find(']');
      if (end == std::string_view::npos) return bad_input("{} has no closing bracket", in_quotes(list));
      endings = numbers_in_brackets(list.substr(1, end - 1));
      if (!endings) return endings;
    }
    list.remove_prefix(end + 1);
    if (names.size() * endings->size() > most_listed_hosts) return too_many_hosts();
    HostNames longer;
    for (const std::string& name : names) {
      for (const std::string& ending : *endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
    if (names.back().size() > longest_host_name) return bad_input("{} is too long", in_quotes(names.back()));
  }
  if (names.front().empty()) return bad_input("{} is not part of a host's name", in_quotes(list));
  return names;
}

Result<HostNames> expand_host_list(std::string_view text) {
  HostNames hosts;
  for (const std::string_view line : split(text, '\n')) {
    std::string_view list = line.substr(0, line.find('#'));
    while (true) {
      list.remove_prefix(std::min(list.find_first_not_of(", \t\r"), list.size()));
      if (list.empty()) break;
      auto names = take_host_entry(list);
      if (!names) return names;
      std::ranges::move(*names, std::back_inserter(hosts));
      if (hosts.size() > most_listed_hosts) return too_many_hosts();
    }
  }
  if (hosts.empty()) return bad_input("it names no host");
  return hosts;
}

}  // namespace

Result<std::vector<std::string>> read_host_list(const std::string& list_or_file) {
  if (!contains(list_or_file, "/") && !os::is_file(list_or_file)) return expand_host_list(list_or_file);
  return os::read_file(list_or_file, largest_host_file).and_then(to_utf8).and_then(expand_host_list);
}

}  // namespace gpuscope::card_test
