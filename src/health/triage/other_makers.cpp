// Reports from machines with a GPU of Apple's, AMD's or Intel's, where no driver or build of NVIDIA's would help.
#include "base/text.hpp"
#include "health/triage/symptom.hpp"
#include "model/cuda_libraries.hpp"

namespace gpuscope::triage {
namespace {

bool looks_for_nvidia(const Clue& clue) {
  constexpr Sign signs[] = {Sign::no_runtime, Sign::cpu_only,         Sign::missing_compiler, Sign::driver_insufficient,
                            Sign::no_device,  Sign::cuda_unavailable, Sign::smi_missing,      Sign::package};
  return contains(signs, clue.sign) ||
         (clue.sign == Sign::missing_library && !container_capability_of(clue.subject).empty());
}

}  // namespace

MaybeExplanation without_nvidia_gpu(const Case& report, const Clue& clue) {
  const Clue* maker = report.find(Sign::other_vendor);
  if (maker == nullptr || !report.cards().empty() || report.driver() || report.driver_works()) return std::nullopt;
  if (report.has(Sign::other_vendor, "ROCm") && (clue.sign == Sign::no_kernel || clue.sign == Sign::invalid_function)) {
    return Explanation{"this is AMD's ROCm and not CUDA, and its build has no code for that GPU",
                       "see in ROCm's manual which GPUs this release supports; gpuscope knows only NVIDIA's",
                       Severity::warning};
  }
  if (!looks_for_nvidia(clue)) return std::nullopt;
  const std::string_view step = clue.sign == Sign::no_runtime ? "leave out '--gpus', and run it on the CPU"
                                : maker->subject == "Apple"   ? "choose the device 'mps' or the CPU"
                                                              : "use a build for that maker's GPUs, or the CPU";
  return Explanation{"it asks for an NVIDIA GPU, and the report shows only another maker's",
                     formatted("{}; if there is an NVIDIA GPU too, add the output of nvidia-smi to the report", step)};
}

}  // namespace gpuscope::triage
