#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace gpuscope::binary {

struct WalkedFile {
  std::filesystem::path path;
  bool named = false;
  std::string problem;  ///< Of a folder that cannot be listed
};

struct Walk {
  std::vector<WalkedFile> files;  ///< Those worth opening
  std::uint64_t files_seen = 0;
};

/// Lists the files under the paths. Links are followed, but whatever they lead to is listed once, under its own name
/// if that is in the tree too.
[[nodiscard]] Walk walk(std::span<const std::filesystem::path> paths);

}  // namespace gpuscope::binary
