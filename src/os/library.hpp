#pragma once

#include <gpuscope/result.hpp>
#include <optional>
#include <string>

namespace gpuscope::os {

enum class DriverLibrary { nvml, cuda };

/// A loaded library. It is never unloaded, since a worker that was left behind may still be inside it.
class SharedLibrary {
 public:
  /// Searches where the system does, but never the current folder on Windows.
  [[nodiscard]] static Result<SharedLibrary> open(const std::string& name);
  [[nodiscard]] static Result<SharedLibrary> open(DriverLibrary library);
  [[nodiscard]] static std::optional<SharedLibrary> already_open(DriverLibrary library);

  /// Null if it has no such symbol.
  [[nodiscard]] void* find(const char* symbol) const;
  /// The file that was really loaded.
  [[nodiscard]] std::string path() const;
  /// Asks that its zeroed data be given in huge pages, where the system has them.
  void prefer_huge_pages() const;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* handle_;
};

}  // namespace gpuscope::os
