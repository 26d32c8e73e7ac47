// The smallest kernel that shows that a GPU runs anything.
#include <gpuscope/check.hpp>

#include "base/text.hpp"
#include "base/without_throwing.hpp"
#include "sources/nvidia/cuda/context.hpp"

namespace gpuscope {
namespace {

// The oldest target that the drivers we support still run, so that every GPU takes it.
constexpr unsigned mark_value = 42;
constexpr char mark_ptx[] = R"(.version 6.0
.target sm_30
.address_size 64
.visible .entry mark(.param .u64 place) {
  .reg .b64 %address;
  ld.param.u64 %address, [place];
  cvta.to.global.u64 %address, %address;
  st.global.u32 [%address], 42;
  ret;
}
)";

Json launch_mark(const cuda::Api& api) {
  cuda::Module module = nullptr;
  require_success(api, api.cuModuleLoadData(&module, mark_ptx), "cannot compile the test kernel");
  const cuda::OnExit unload{[&] { api.cuModuleUnload(module); }};
  cuda::Kernel kernel = nullptr;
  require_success(api, api.cuModuleGetFunction(&kernel, module, "mark"), "cannot load the test kernel");

  unsigned result = 0;
  cuda::Address place = 0;
  require_success(api, api.cuMemAlloc_v2(&place, sizeof result), "cannot allocate memory");
  const cuda::OnExit give_back{[&] { api.cuMemFree_v2(place); }};
  void* parameters[] = {&place};
  require_success(api, api.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr),
                  "cannot launch the test kernel");
  require_success(api, api.cuCtxSynchronize(), "the test kernel failed");
  require_success(api, api.cuMemcpyDtoH_v2(&result, place, sizeof result), "cannot read the test kernel's result");
  if (result != mark_value) {
    throw Error{ErrorKind::driver_failed, formatted("the test kernel gave {} instead of {}", result, mark_value)};
  }
  return {};
}

}  // namespace

Result<void> test_launch(const System& system, const Gpu& gpu) {
  if (!system.is_live()) return bad_input("a recording cannot launch a kernel");
  return without_throwing(
      [&] { return cuda::run_in_context(gpu, launch_mark, system.options().timeout).map([](const Json&) {}); });
}

}  // namespace gpuscope
