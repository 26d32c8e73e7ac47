#pragma once

#include "formats/binary/readers.hpp"
#include "formats/containers/manifest.hpp"

namespace gpuscope::containers {

/// What was learnt of one file, wherever it lay.
struct Content {
  CodeFile code;  ///< Without its path
  binary::Linkage linkage;
  std::uint64_t size = 0;
  const binary::Format* archive = nullptr;  ///< If it is one. Its members are read apart
  std::string text;                         ///< Of metadata that is no manifest
  std::optional<Manifest> manifest;
  std::vector<Requirement> requirements;

  /// Whether it is some other kind of file, which need not be remembered.
  [[nodiscard]] bool is_blank() const {
    return code.format.empty() && code.problem.empty() && text.empty() && !manifest && requirements.empty();
  }
  /// Roughly, in bytes.
  [[nodiscard]] std::uint64_t memory() const;
};

/// A fault becomes the `problem` of its code.
[[nodiscard]] Content read_content(const binary::Region& bytes, std::string_view path,
                                   binary::Detail detail = binary::Detail::with_symbols);
[[nodiscard]] Content read_content_on_disk(const std::filesystem::path& file, std::string_view path,
                                           binary::Detail detail = binary::Detail::with_symbols);
[[nodiscard]] Content unreadable_content(std::string problem);

/// The whole of a file of metadata, within the limit for those.
[[nodiscard]] std::string read_text(const binary::Region& bytes);

}  // namespace gpuscope::containers
