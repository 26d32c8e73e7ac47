#include "features/compatibility/path_options.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cli/output.hpp"
#include "os/paths.hpp"
#include "os/terminal.hpp"

namespace gpuscope::cli {

InspectObserver ProgressBar::observer() {
  const auto width = os::terminal_width(stderr);
  if (!width) return {};
  const std::size_t length = std::clamp<std::size_t>(*width, 24, 60) - 20;
  return [this, length](const InspectProgress& progress) { show(progress, length); };
}

void ProgressBar::show(const InspectProgress& progress, std::size_t length) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_ || progress.total == 0) return;
  next_ = now + std::chrono::milliseconds(80);
  const std::uint64_t done = std::min(progress.done, progress.total);
  const std::size_t filled = length * done / progress.total;
  const std::string line =
      formatted("{} [{}{}] {:3}%", progress.unit == InspectProgress::Unit::files ? "  Reading" : "Inflating",
                std::string(filled, '#'), std::string(length - filled, '-'), 100 * done / progress.total);
  std::fputs(('\r' + line).c_str(), stderr);
  shown_ = line.size();
}

void ProgressBar::erase() {
  if (shown_ > 0) std::fputs(('\r' + std::string(shown_, ' ') + '\r').c_str(), stderr);
  shown_ = 0;
}

std::vector<std::filesystem::path> paths_of(std::span<const std::string> operands) {
  std::vector<std::filesystem::path> paths(operands.size());
  std::ranges::transform(operands, paths.begin(), os::path_of);
  return paths;
}

void warn_of_unreadable(std::span<const CodeFile> files) {
  for (const CodeFile& file : files) {
    if (!file.problem.empty()) warn(formatted("{}: {}", file.path, file.problem));
  }
}

Inspection scan(std::span<const std::string> paths, bool on_this_machine) {
  ProgressBar bar;
  Inspection inspection = inspect_as_loaded(paths_of(paths), {on_this_machine, bar.observer()});
  bar.erase();
  warn_of_unreadable(inspection.files);
  return inspection;
}

bool named_file_unreadable(std::span<const CodeFile> files) {
  return std::ranges::any_of(files, [](const CodeFile& file) { return file.named && !file.problem.empty(); });
}

}  // namespace gpuscope::cli
