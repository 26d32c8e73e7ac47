#pragma once

#include <gpuscope/compatibility.hpp>

namespace gpuscope {

/// What the driver would do with a file, before it is put into words.
struct Loading {
  /// From best to worst.
  enum class Kind {
    sass,
    ptx,
    not_compiled,  ///< Only input to link-time optimisation
    no_functions,
    parts_disagree,
    ptx_too_new,
    zstd_too_new,
    jit_disabled,
    no_image,
  };

  Kind kind = Kind::no_functions;
  const Image* image = nullptr;           ///< That the driver takes, or would if it could
  const ContainerGroup* group = nullptr;  ///< That decides
  std::uint64_t containers = 0;           ///< With functions in them
  std::uint64_t stranded = 0;             ///< Of those, the ones that the driver would refuse

  [[nodiscard]] bool fails() const { return kind >= Kind::ptx_too_new; }
};

/// It points into `file`.
[[nodiscard]] Loading loading_of(const CodeFile& file, const Platform& platform);

}  // namespace gpuscope
