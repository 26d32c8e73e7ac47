#include "os/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>
#include <random>

#include "base/text.hpp"
#include "os/posix/descriptor.hpp"

namespace gpuscope::os {

Result<void> replace_file(const std::string& path, std::string_view content) {
  const auto refused = [&] { return bad_input("cannot write {}: {}", in_quotes(path), std::strerror(errno)); };
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {  // Renaming over /dev/stdout or a pipe would destroy it.
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return stream && stream.write_all(content) ? Result<void>() : refused();
  }

  std::error_code error;
  const std::filesystem::path target = exists ? std::filesystem::canonical(path, error) : std::filesystem::path(path);
  // A dot file, which those who watch the folder pass over.
  const auto draft = target.parent_path() / formatted(".gpuscope-{:08x}", std::random_device()());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return refused();
  if (exists) fchmod(file.number(), old.st_mode & 0777);
  if (file.write_all(content) && fsync(file.number()) == 0 && rename(draft.c_str(), target.c_str()) == 0) return {};
  auto refusal = refused();
  unlink(draft.c_str());
  return refusal;
}

Result<std::FILE*> open_to_write(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "we");
  if (file == nullptr) return bad_input("cannot write {}: {}", in_quotes(path), std::strerror(errno));
  return file;
}

bool may_use(const std::string& path) { return access(path.c_str(), R_OK | W_OK) == 0; }

}  // namespace gpuscope::os
