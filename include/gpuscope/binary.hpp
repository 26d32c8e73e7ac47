#pragma once

#include <gpuscope/export.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <gpuscope/version.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuscope {

enum class Suffix {
  none,
  architecture,  ///< sm_90a: this architecture alone
  family,        ///< sm_100f: this architecture and the later ones of its family
};

/// What GPU code is compiled for.
struct GPUSCOPE_API Target {
  Capability capability;
  Suffix suffix = Suffix::none;

  /// Reads "sm_90a", "compute_90", "90a" or "9.0a".
  [[nodiscard]] static std::optional<Target> parse(std::string_view text);
  /// "90a"
  [[nodiscard]] std::string number() const;
  /// "sm_90a"
  [[nodiscard]] std::string name() const { return "sm_" + number(); }
  friend auto operator<=>(const Target&, const Target&) = default;
};

enum class ImageKind {
  sass,  ///< Machine code: a cubin
  ptx,   ///< Assembly, which the driver compiles
  lto,   ///< Input to link-time optimisation
};

struct Image {
  ImageKind kind = ImageKind::sass;
  Target target;
  std::optional<Version> ptx_isa;
  bool zstd = false;  ///< Compressed with zstd, which a driver reads from CUDA 12.4 on

  friend auto operator<=>(const Image&, const Image&) = default;
};

/// The containers of a file that are built alike. A container is one source file compiled for several targets, and the
/// driver takes one image from each.
struct ContainerGroup {
  std::vector<Image> images;  ///< Of one container, sorted
  bool empty = false;         ///< They hold no function, like the stub that nvcc adds when it links
  std::uint64_t count = 1;
  std::uint64_t bytes = 0;
};

/// The GPU code in one file, or in one member of a wheel. A static library counts as one file.
struct GPUSCOPE_API CodeFile {
  std::string path;         ///< In UTF-8; a member of a wheel is "name.whl/member"
  std::string_view format;  ///< "elf", "pe", "coff", "archive", "fatbin", "cubin", "ptx", "zip"; empty if unknown
  bool named = false;       ///< It was asked for, itself or as part of a wheel, and not just found in a folder
  std::string problem;      ///< Why it could not be read, in which case it has no containers

  std::vector<ContainerGroup> containers;
  /// The relocatable code that `containers` was linked from. The driver can link it again for another GPU.
  std::vector<ContainerGroup> relinkable;
  /// The toolkit is at least this new. Empty where neither the machine code nor the libraries it needs tell.
  std::optional<Version> toolkit;
};

struct ImageCount {
  Image image;
  std::uint64_t count = 0;
};

/// Sorted: machine code first, oldest target first.
[[nodiscard]] GPUSCOPE_API std::vector<ImageCount> count_images(std::span<const ContainerGroup> containers);
[[nodiscard]] GPUSCOPE_API std::string_view to_string(ImageKind kind);

struct Inspection {
  /// Every file that was named, and from folders and wheels those that hold GPU code or cannot be read.
  std::vector<CodeFile> files;
  std::uint64_t files_seen = 0;
};

struct InspectProgress {
  enum class Unit { files, bytes };
  Unit unit;  ///< First the files are read; then wheels are inflated, which is counted in bytes
  std::uint64_t done;
  std::uint64_t total;
};

/// Called from any thread, but never from two at once.
using InspectObserver = std::function<void(const InspectProgress&)>;

/// Finds the GPU code in files, wheels and folders, on all cores. Nothing is loaded or run. A path that cannot be read
/// becomes a file with a `problem`, and the rest are still read.
[[nodiscard]] GPUSCOPE_API Inspection inspect(std::span<const std::filesystem::path> paths,
                                              const InspectObserver& observer = {});

/// The same for a file in memory. Its name is used in the result, and to recognise PTX.
[[nodiscard]] GPUSCOPE_API Inspection inspect(std::span<const std::uint8_t> bytes, const std::string& name);

}  // namespace gpuscope
