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
                            Sign::gpu_too_old,         Sign::fabric_unneeded};
  return contains(signs, clue.sign) && container_capability_of(clue.subject).empty();
}

/// A rank that dies for want of memory gives the others these. A package that did not load does not.
bool can_follow_from_a_peer(const Clue& clue) {
  constexpr Sign signs[] = {Sign::nccl_timeout, Sign::nccl_failed, Sign::nccl_system, Sign::nccl_network,
                            Sign::infiniband_error};
  return contains(signs, clue.sign);
}

bool stands_alone(const Clue& clue) {
  // These can follow from a fault of the GPU or the driver, and from nothing that a program survives.
  constexpr Sign of_the_gpu[] = {Sign::illegal_address, Sign::gpu_fault, Sign::wrong_context, Sign::cuda_unknown};
  const auto symptoms = all_symptoms();
  const auto symptom = std::ranges::find(symptoms, clue.sign, &Symptom::sign);
  return contains(of_the_gpu, clue.sign) ||
         (symptom != symptoms.end() && !(*symptom)->is_consequence && !can_follow_from_a_peer(clue));
}

}  // namespace

// Python's exceptions, compilers, the loader, the C++ runtime, and the checks of CUDA programs and of PyTorch's NCCL.
bool ends_program(const Line& line) {
  constexpr std::size_t reach = 400;
  const std::string_view text = std::string_view(line.text).substr(0, reach);
  const std::string_view small = std::string_view(line.small).substr(0, reach);
  const auto exception = std::min(text.find("Error: "), text.find("Exception: "));
  const bool is_raised = exception != std::string_view::npos && exception > 0 && is_letter(text[exception - 1]);
  return (is_raised ||
          has_any_of(small, "fatal error|fatal :|error while loading shared|what(): |cuda error|watchdog caught")) &&
         !contains(small.substr(0, exception), "warn");
}

bool is_error_of_input(const Clue& clue) {
  constexpr std::string_view types[] = {"KeyError",    "FileNotFoundError",  "PermissionError",
                                        "SyntaxError", "UnicodeDecodeError", "JSONDecodeError"};
  return clue.sign == Sign::exception && contains(types, clue.subject);
}

Ending::Ending(std::span<const Clue> clues) {
  for (const Clue& clue : clues) {
    stands_alone_ |= clue.is_fatal && stands_alone(clue);
    may_be_of_a_peer_ |= clue.is_fatal && can_follow_from_a_peer(clue);
    // Programs also print such an error of a plugin's, and go on.
    if (is_error_of_input(clue)) last_error_of_input_ = &clue;
  }
}

bool Ending::was_survived(const Clue& clue) const {
  if (clue.is_fatal) return false;
  const bool has_other_end = stands_alone_ || (last_error_of_input_ != nullptr && &clue < last_error_of_input_);
  // Allocators warn and try again, and launchers kill what is left of a job that has failed.
  if (clue.sign == Sign::out_of_memory || clue.sign == Sign::host_memory) return has_other_end;
  return is_of_one_package(clue) && (has_other_end || may_be_of_a_peer_);
}

}  // namespace gpuscope::triage
