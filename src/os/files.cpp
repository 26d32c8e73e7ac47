#include "os/files.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

#include "base/text.hpp"
#include "base/units.hpp"
#include "os/file_kind.hpp"
#include "os/paths.hpp"
#include "os/terminal.hpp"

namespace gpuscope::os {

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  const auto close = [](std::FILE* file) { file == stdin ? 0 : std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), close);
  if (!file) return bad_input("cannot open {}: {}", in_quotes(path), std::strerror(errno));
  use_binary_mode(file.get());

  const auto too_large = [&] {
    return bad_input("{} is larger than the limit of {}", in_quotes(path), human_size(static_cast<double>(limit)));
  };
  std::string content;
  char block[16 * 1024];
  while (const std::size_t size = std::fread(block, 1, sizeof block, file.get())) {
    // Most files here are of procfs and fit one block. Only a longer one is worth asking for its size.
    if (std::error_code error; content.empty() && size == sizeof block && path != "-") {
      const auto whole = std::filesystem::file_size(path_of(path), error);
      if (!error && whole > limit) return too_large();
      if (!error) content.reserve(whole);
    }
    if (content.size() + size > limit) return too_large();
    // To double the string of a pipe would hold it twice while it is copied. Room that is never used costs no memory.
    if (content.size() + size > std::max(content.capacity(), limit / 8)) content.reserve(limit);
    content.append(block, size);
    if (size < sizeof block) break;
  }
  if (std::ferror(file.get()) != 0) return bad_input("cannot read {}: {}", in_quotes(path), std::strerror(errno));
  return content;
}

std::string read_start(const std::string& path, std::size_t size) {
  if (!is_file(path)) return "";
  std::string start(size, '\0');
  start.resize(std::ifstream(path_of(path), std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  return start;
}

std::optional<std::string> read_attribute(const std::string& path) {
  const auto content = read_file(path, 4 << 20);
  return content ? std::optional<std::string>(trim(*content)) : std::nullopt;
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path_of(path), error), end; entry != end; entry.increment(error)) {
    names.push_back(utf8_of(entry->path().filename()));
  }
  std::ranges::sort(names);
  return names;
}

std::string link_target(const std::string& path) {
  std::error_code error;
  return utf8_of(std::filesystem::read_symlink(path_of(path), error));
}

}  // namespace gpuscope::os
