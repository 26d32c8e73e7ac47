#include <gpuscope/gpu.hpp>

#include "base/text.hpp"
#include "model/names.hpp"
#include "model/values.hpp"

namespace gpuscope {
namespace {

constexpr std::pair<Reason, std::string_view> failed_states[] = {{Reason::gpu_lost, "lost"},
                                                                 {Reason::no_permission, "no-permission"},
                                                                 {Reason::timed_out, "timeout"},
                                                                 {Reason::asleep, "asleep"}};

bool is_plausible(const Kind& kind, const Value& value) {
  if (value.index() != static_cast<std::size_t>(kind.type)) return false;
  const auto number = number_in(value);
  return !number || (*number >= kind.least && *number <= kind.most);
}

}  // namespace

std::string_view to_string(Reason reason) { return name_of(reason, reason_names); }

std::string to_string(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) return formatted("{}", *real);
  if (const auto* version = std::get_if<Version>(&value)) return version->text();
  return std::get<std::string>(value);
}

std::string state_for(Reason reason) {
  for (const auto& [cause, state] : failed_states) {
    if (cause == reason) return std::string(state);
  }
  return "lost";
}

std::optional<Reason> reason_for_state(const Gpu& gpu) {
  const std::string now = gpu.get<"state">().value_or("ok");
  for (const auto& [cause, state] : failed_states) {
    if (state == now) return cause;
  }
  return now == "ok" ? std::nullopt : std::optional(Reason::driver_error);
}

Reading<Value> Gpu::reading(FieldId id) const {
  const auto found = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  return found != entries_.end() && found->id == id ? found->reading : no_reading(Reason::not_recorded);
}

void Gpu::set(FieldId id, Reading<Value> reading) {
  if (reading && !is_plausible(describe(id).kind, *reading)) reading = no_reading(Reason::implausible);
  const auto place = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  if (place != entries_.end() && place->id == id) {
    place->reading = std::move(reading);
  } else {
    entries_.insert(place, {id, std::move(reading)});
  }
}

bool Gpu::answers() const { return !reason_for_state(*this); }

bool Gpu::is_instance() const { return get<"mig.index">().has_value(); }

std::string Gpu::label() const {
  const auto index = get<"index">();
  const std::string gpu = index ? formatted("GPU {}", *index) : "GPU ?";
  return is_instance() ? formatted("{}:{}", gpu, *get<"mig.index">()) : gpu;
}

}  // namespace gpuscope
