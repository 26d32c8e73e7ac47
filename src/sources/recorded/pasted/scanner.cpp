#include "sources/recorded/pasted/scanner.hpp"

#include "base/text.hpp"
#include "sources/recorded/dump.hpp"
#include "sources/recorded/pasted/host_prefix.hpp"

namespace gpuscope::pasted {

Scanner::Scanner(const FieldSet& wanted, const Lists& lists) : wanted_(wanted), lists_(lists) {}

void Scanner::feed(std::string_view text) {
  while (!text.empty()) {
    if (std::exchange(after_carriage_return_, false) && text.front() == '\n') text.remove_prefix(1);
    const std::size_t end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    if (end == text.size() || !unfinished_line_.empty()) {
      unfinished_line_ += text.substr(0, std::min(end, largest_dump + 1 - unfinished_line_.size()));
    }
    if (end == text.size()) return;
    read_line(unfinished_line_.empty() ? text.substr(0, end) : unfinished_line_);
    unfinished_line_.clear();
    after_carriage_return_ = text[end] == '\r';
    text.remove_prefix(end + 1);
  }
}

void Scanner::read_line(std::string_view line) {
  ++line_number_;
  decoder_.decode(line, [this](std::string_view decoded) { samples_.read(decoded, to_its_host_); });
}

void Scanner::hand_to_its_host(std::string_view line) {
  const auto prefixed = split_host_prefix(line);
  auto host = prefixed ? hosts_.find(prefixed->prefix) : hosts_.end();
  if (prefixed && host == hosts_.end() && starts_a_hosts_output(prefixed->text)) {
    too_many_hosts_ |= hosts_.size() == most_hosts;
    if (too_many_hosts_) return;
    host = hosts_.try_emplace(std::string(prefixed->prefix), wanted_, lists_).first;
    // The text around a fleet's readings is judged alone, and needs their GPU's name.
    if (const auto sample = DcgmSample::in(prefixed->text))
      unnamed_.read_line(sample->label("modelName"), line_number_);
  }
  if (host == hosts_.end()) return unnamed_.read_line(line, line_number_);
  host->second.read_line(prefixed->text, line_number_);
}

std::vector<Result<Machine>> Scanner::finish() {
  if (!unfinished_line_.empty()) read_line(unfinished_line_);
  samples_.flush(to_its_host_);
  if (too_many_hosts_) return {bad_input("it has more than the limit of {} hosts", most_hosts)};
  // With one host, the text around its lines is about that host too.
  if (hosts_.size() == 1) {
    Paste around = std::exchange(unnamed_.last_paste(), {});
    Paste& own = hosts_.begin()->second.last_paste();
    around.append(std::move(own));
    own = std::move(around);
  }
  std::vector<Result<Machine>> machines = unnamed_.machines();
  for (auto& [prefix, text] : hosts_) {
    for (Result<Machine>& machine : text.machines()) {
      if (hosts_.size() > 1 && machine && machine->host.empty()) machine->host = host_named(prefix);
      if (hosts_.size() > 1 && !machine) machine = bad_input("{}: {}", host_named(prefix), machine.error().message);
      machines.push_back(std::move(machine));
    }
  }
  return machines;
}

}  // namespace gpuscope::pasted
