#include <gpuscope/check.hpp>

#include "base/text.hpp"
#include "sources/nvidia/cuda/context_probes.hpp"
#include "system/answer.hpp"

namespace gpuscope {
namespace {

Result<FftWork> fft_work(const System& system, const Gpu& gpu, const FftGeometry& geometry, Launch when) {
  if (!system.is_live()) return bad_input("cuFFT needs a live GPU");
  if (!gpu.answers())
    return failure(ErrorKind::driver_failed, formatted("the GPU does not answer ({})", *gpu.get<"state">()));
  if (when == Launch::never) return failure(ErrorKind::no_match, "cuFFT was not asked");
  if (when == Launch::if_idle && runs_a_job(gpu)) {
    return failure(ErrorKind::no_match,
                   formatted("cuFFT skipped: {}; --launch asks all the same", context_cost_warning));
  }
  return without_throwing([&] { return probe_fft(gpu, geometry, system.options().timeout); });
}

}  // namespace

FftPlan plan_fft(const System& system, const Gpu& gpu, const FftGeometry& geometry, Launch launch) {
  FftPlan plan{fft_work(system, gpu, geometry, launch), gpu.get<"memory.free">()};
  const std::int64_t at_least = geometry.input_bytes + geometry.output_bytes + plan.work.value_or(FftWork()).bytes();
  if (plan.work) plan.total_bytes = at_least;
  if (plan.free_bytes && (plan.work || at_least > *plan.free_bytes)) plan.fits = at_least <= *plan.free_bytes;
  return plan;
}

}  // namespace gpuscope
