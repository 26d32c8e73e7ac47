#pragma once

#include <gpuscope/export.h>

#include <cstdint>
#include <gpuscope/version.hpp>
#include <string>
#include <tl/expected.hpp>
#include <variant>

namespace gpuscope {

/// Why there is no value.
enum class Reason {
  not_supported,
  no_permission,
  gpu_lost,
  timed_out,
  implausible,     ///< The driver's answer cannot be true
  not_recorded,    ///< Not asked for, or not in the recording
  driver_too_old,  ///< The driver lacks the call
  driver_error,
  asleep,              ///< Reading it would wake a sleeping GPU
  hidden,              ///< CUDA does not show this GPU to this process
  no_cuda,             ///< The CUDA driver is missing or does not start
  insufficient_power,  ///< The driver will not open the GPU, whose power cables are not all connected
};

/// "not supported", "GPU lost" and so on. The text is static and ends in a NUL.
[[nodiscard]] GPUSCOPE_API std::string_view to_string(Reason reason);

/// A value or a reason, so that "unknown" never looks like zero.
template <class T>
using Reading = tl::expected<T, Reason>;

[[nodiscard]] constexpr tl::unexpected<Reason> no_reading(Reason reason) { return tl::unexpected(reason); }

/// Sizes are bytes, rates bytes a second, power watts, clocks MHz, temperatures °C, loads percent, durations seconds.
using Value = std::variant<bool, std::int64_t, double, std::string, Version>;

/// As in CSV: no unit, no rounding.
[[nodiscard]] GPUSCOPE_API std::string to_string(const Value& value);

}  // namespace gpuscope
