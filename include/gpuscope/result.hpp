#pragma once

#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace gpuscope {

enum class ErrorKind {
  bad_input,        ///< A wrong argument, or a file that cannot be read
  no_driver,        ///< No NVIDIA driver is installed or loaded
  driver_mismatch,  ///< The driver's library and its kernel module are of different versions
  driver_failed,    ///< The driver answered with an error
  timed_out,        ///< The driver did not answer
  no_gpu,           ///< The driver works, and has no GPU to offer
  no_match,         ///< No GPU meets the request, or none that does is free
  system,           ///< The operating system refused
};

struct Error {
  ErrorKind kind{};
  std::string message{};      ///< For people: what was attempted, and what went wrong
  int driver_code = 0;        ///< The driver's own status, if it gave one
  std::string driver_name{};  ///< That status by name, such as CUDA_ERROR_NO_DEVICE
};

/// What an operation that can fail as a whole returns. The library does not throw.
template <class T>
using Result = tl::expected<T, Error>;

[[nodiscard]] inline tl::unexpected<Error> failure(Error error) { return tl::unexpected(std::move(error)); }

[[nodiscard]] inline tl::unexpected<Error> failure(ErrorKind kind, std::string message) {
  return failure(Error{kind, std::move(message)});
}

}  // namespace gpuscope
