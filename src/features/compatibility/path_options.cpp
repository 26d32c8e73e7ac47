#include "features/compatibility/public.hpp"

#include <algorithm>
#include <chrono>

#include "base/text.hpp"
#include "cli/output.hpp"
#include "os/paths.hpp"
#include "os/terminal.hpp"

namespace gpuscope::cli {
namespace {

class ProgressBar {
 public:
  explicit ProgressBar(std::size_t terminal_width) : length_(std::clamp<std::size_t>(terminal_width, 24, 60) - 20) {}

  void show(const InspectProgress& progress) {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_ || progress.total == 0) return;
    next_ = now + std::chrono::milliseconds(80);
    const std::size_t filled = length_ * progress.done / progress.total;
    write(formatted("{} [{}{}] {:3}%", progress.unit == InspectProgress::Unit::files ? "  Reading" : "Inflating",
                    std::string(filled, '#'), std::string(length_ - filled, '-'),
                    100 * progress.done / progress.total));
  }

  void erase() {
    if (shown_ > 0) write(std::string(shown_, ' ') + '\r');
  }

 private:
  void write(const std::string& line) {
    std::fputs(('\r' + line).c_str(), stderr);
    shown_ = line.size();
  }

  std::size_t length_;
  std::size_t shown_ = 0;
  std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(400);
};

}  // namespace

Inspection scan(std::span<const std::string> paths) {
  const auto width = os::terminal_width(stderr);
  ProgressBar bar(width.value_or(0));
  InspectObserver observer;
  if (width) observer = [&](const InspectProgress& progress) { bar.show(progress); };
  std::vector<std::filesystem::path> files(paths.size());
  std::ranges::transform(paths, files.begin(), os::path_of);
  Inspection inspection = inspect(files, observer);
  bar.erase();
  for (const CodeFile& file : inspection.files) {
    if (!file.problem.empty()) warn(formatted("{}: {}", file.path, file.problem));
  }
  return inspection;
}

bool named_file_unreadable(std::span<const CodeFile> files) {
  return std::ranges::any_of(files, [](const CodeFile& file) { return file.named && !file.problem.empty(); });
}

}  // namespace gpuscope::cli
