#pragma once

#include <gpuscope/binary.hpp>

#include "base/json.hpp"

// What packages say of themselves. Each reader throws Unreadable.
namespace gpuscope::containers {

struct Manifest {
  struct File {
    std::string path;  ///< From the folder above the manifest's
    std::string hash;
    std::optional<std::uint64_t> size;
  };
  Package package;
  std::vector<File> files;  ///< Only those that are worth opening
};

/// A line "Requires-Dist: nvidia-cudnn-cu12==9.1.0.70" of a wheel.
struct Requirement {
  std::string name;
  std::string versions;  ///< "==9.1.0.70"; empty for any
  std::string extra;     ///< "and-cuda", if pip installs it only for that extra

  /// Whether a release such as "2.8.0+cu128" is among `versions`.
  [[nodiscard]] bool allows(std::string_view release) const;
  /// Whether each clause is a relation and numbers, so that allows() passes over nothing in it.
  [[nodiscard]] bool has_plain_versions() const;
};

/// The first of these ends a requirement's name.
inline constexpr std::string_view relation_signs = "<>=!~";

/// The numbers that a release starts with: 2.8.0 for "2.8.0rc1+cu128".
[[nodiscard]] std::optional<Version> release_numbers(std::string_view release);

/// Whether the file at this path tells of a package, or of where the loader looks.
[[nodiscard]] bool is_metadata(std::string_view path);
[[nodiscard]] bool is_wheel_record(std::string_view path);
[[nodiscard]] bool is_wheel_description(std::string_view path);
[[nodiscard]] bool is_conda_record(std::string_view path);

/// NAME-VERSION.dist-info/RECORD
[[nodiscard]] Manifest read_wheel_record(std::string_view path, std::string text);
/// From the start of NAME-VERSION.dist-info/METADATA.
[[nodiscard]] std::vector<Requirement> read_requirements(std::string_view text);
/// A file of conda-meta, or the info/index.json of a package, which lists no files.
[[nodiscard]] Manifest read_conda_record(std::string text);
[[nodiscard]] Package read_deb_control(std::string_view text);

[[nodiscard]] Json parse_metadata(std::string text, const Json::KeyFilter& wanted = {});

/// As pip compares names: in lower case, with a hyphen for each dot and underscore.
[[nodiscard]] std::string canonical_package_name(std::string_view name);

}  // namespace gpuscope::containers
