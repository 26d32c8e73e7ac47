// A log holds every warning since the program started. Those that it survived are not why it ended.
#include "base/text.hpp"
#include "health/triage/symptom.hpp"
#include "model/cuda_libraries.hpp"

namespace gpuscope::triage {
namespace {

// A program can do without one package's GPU code. What is wrong with the driver stops every package.
bool is_of_one_package(const Clue& clue) {
  constexpr Sign signs[] = {Sign::missing_library,     Sign::missing_symbol,      Sign::mismatched_packages,
                            Sign::provider_not_loaded, Sign::libraries_not_found, Sign::extension_missing,
                            Sign::dll_not_loaded,      Sign::missing_compiler,    Sign::cpu_only,
                            Sign::gpu_too_old};
  return contains(signs, clue.sign) && container_capability_of(clue.subject).empty();
}

bool names_own_cause(const Clue& clue) {
  const auto symptoms = all_symptoms();
  const auto symptom = std::ranges::find(symptoms, clue.sign, &Symptom::sign);
  return is_error_of_input(clue) || (symptom != symptoms.end() && !(*symptom)->is_consequence);
}

/// These have many causes, and a package that did not load is none of them.
bool is_of_running_code(const Clue& clue) {
  constexpr Sign signs[] = {Sign::illegal_address, Sign::gpu_fault,   Sign::wrong_context, Sign::cuda_unknown,
                            Sign::nccl_timeout,    Sign::nccl_failed, Sign::nccl_system};
  return contains(signs, clue.sign);
}

}  // namespace

bool is_error_of_input(const Clue& clue) {
  constexpr std::string_view types[] = {"KeyError",    "FileNotFoundError",  "PermissionError",
                                        "SyntaxError", "UnicodeDecodeError", "JSONDecodeError"};
  return clue.sign == Sign::exception && contains(types, clue.subject);
}

Ending::Ending(std::span<const Clue> clues) {
  for (const Clue& clue : clues) {
    names_own_cause_ |= clue.is_fatal && names_own_cause(clue);
    is_of_running_code_ |= clue.is_fatal && is_of_running_code(clue);
  }
}

bool Ending::was_survived(const Clue& clue) const {
  if (clue.is_fatal) return false;
  // Allocators warn, free their caches and try again. But one rank that lacks memory does make the others fail.
  if (clue.sign == Sign::out_of_memory) return names_own_cause_;
  return is_of_one_package(clue) && (names_own_cause_ || is_of_running_code_);
}

}  // namespace gpuscope::triage
