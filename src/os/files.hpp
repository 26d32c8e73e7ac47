#pragma once

#include <cstdio>
#include <gpuscope/result.hpp>
#include <optional>
#include <string>
#include <vector>

namespace gpuscope::os {

/// All of a file or pipe; "-" is standard input. Fails as soon as it has read more than the limit.
[[nodiscard]] Result<std::string> read_file(const std::string& path, std::size_t limit);
/// At most that many bytes of a regular file. Empty for anything else, since to read a pipe would use it up.
[[nodiscard]] std::string read_start(const std::string& path, std::size_t size);
/// A file of procfs or sysfs, without the white space around it.
[[nodiscard]] std::optional<std::string> read_attribute(const std::string& path);
/// The names in a folder, sorted; none if it cannot be read.
[[nodiscard]] std::vector<std::string> list_folder(const std::string& path);
/// Where a symbolic link points; empty if it is none.
[[nodiscard]] std::string link_target(const std::string& path);
/// The system's own wildcards. * stands for any text, slashes included.
[[nodiscard]] bool matches_glob(const std::string& pattern, const std::string& text);

/// Whether the file could be written or made. It touches nothing.
[[nodiscard]] Result<void> check_writable(const std::string& path);
/// Readers see the old file or the whole new one, never a part. It keeps its owner, group, mode and links; where a new
/// file could not have those, the old one is overwritten in place. A device or pipe is only written to.
[[nodiscard]] Result<void> replace_file(const std::string& path, std::string_view content);
/// Made or emptied, and not passed on to commands. It is open until the process ends.
[[nodiscard]] Result<std::FILE*> open_to_write(const std::string& path);
/// Whether this process may open it to read and write, its cgroup included. It is not opened.
[[nodiscard]] bool may_use(const std::string& path);

}  // namespace gpuscope::os
