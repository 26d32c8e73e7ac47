#include "features/metrics/posix/labels_file.hpp"

#include "features/export/public.hpp"
#include "os/files.hpp"

namespace gpuscope::serve {

LabelsFile::LabelsFile(std::string path, std::chrono::nanoseconds interval)
    : path_(std::move(path)), lifetime_(std::chrono::minutes(10) + 2 * interval) {}

Result<void> LabelsFile::update(const Machine& machine) {
  std::string labels = health_label_lines(machine);
  const auto now = std::chrono::steady_clock::now();
  if (labels == written_ && now < renew_at_) return {};
  renew_at_ = now + std::chrono::minutes(1);
  written_ = std::move(labels);
  return os::replace_file(path_, expiry_line(std::chrono::system_clock::now(), lifetime_) + written_);
}

}  // namespace gpuscope::serve
