#pragma once

#include <filesystem>
#include <fstream>

// Writing a sysroot's files. Both make the folders above, and throw if they cannot.
namespace gpuscope::stage {

inline void put(const std::filesystem::path& path, const std::string& content) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path);
  file << content << std::flush;
}

inline void put_link(const std::filesystem::path& path, const std::filesystem::path& target) {
  std::filesystem::create_directories(path.parent_path());
  std::filesystem::remove(path);
  std::filesystem::create_symlink(target, path);
}

}  // namespace gpuscope::stage
