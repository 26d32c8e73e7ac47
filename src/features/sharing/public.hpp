#pragma once

#include <gpuscope/reserve.hpp>

// What other features may use, beside the library's own API.
namespace gpuscope {

/// Null if nobody has reserved it.
[[nodiscard]] const Holder* holder_of(const Gpu& gpu, std::span<const Holder> holders);

}  // namespace gpuscope
