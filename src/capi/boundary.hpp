#pragma once

#include <gpuscope/gpuscope.h>

#include <functional>
#include <gpuscope/system.hpp>

#include "sources/recorded/snapshot.hpp"

struct gpuscope_system : gpuscope::System {};
struct gpuscope_device : gpuscope::Device {};

// Inside a C function a failure is thrown, and `guarded` turns it into a status.
namespace gpuscope::c {

struct StatusError {
  gpuscope_status status;
  Error error;
  gpuscope_reason reason = GPUSCOPE_REASON_NONE;
};

[[noreturn]] void refuse(gpuscope_status status, std::string message);
[[noreturn]] void refuse(const Error& error);
[[noreturn]] void refuse(Reason reason);

template <class T>
T need(Result<T> result) {
  if (!result) refuse(result.error());
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// Runs the body unless one of the pointers is null. No exception leaves it.
gpuscope_status guarded(std::initializer_list<const void*> required, const std::function<void()>& body) noexcept;

[[nodiscard]] FieldId field_named(std::string_view name);
/// From names joined by commas.
[[nodiscard]] std::vector<Column> columns_named(std::string_view names);
/// Null is no condition.
[[nodiscard]] Condition condition_of(const char* text);
/// Null is every GPU.
[[nodiscard]] Selection selection_from(const gpuscope_selection* selection);
[[nodiscard]] std::chrono::nanoseconds duration_of(double seconds);
/// Reads the request from the one GPU that a device stands for.
[[nodiscard]] Machine read_device(const Device& device, Request request);

/// Stores a copy for gpuscope_free, if there is somewhere to store it.
void hand_out(std::string_view text, char** output);
void hand_out(Json::Object document, char** output);

}  // namespace gpuscope::c
