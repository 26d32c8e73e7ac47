#include "sources/nvidia/cuda/context_probes.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "os/child.hpp"
#include "sources/nvidia/driver/cuda.hpp"
#include "sources/nvidia/driver/cufft.hpp"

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

template <class Action>
struct OnExit {
  Action action;
  ~OnExit() { action(); }
};
template <class Action>
OnExit(Action) -> OnExit<Action>;

/// The steps of a probe throw the Error that ends it.
void take_step(const cuda::Api& api, cuda::Status status, std::string_view attempt) {
  if (status != cuda::SUCCESS) throw cuda::error_for(api, status, attempt);
}

template <class T>
T or_throw(Result<T> result) {
  if (!result) throw Error(result.error());
  return std::move(*result);
}

cuda::Device cuda_device_of(const cuda::Api& api, const Gpu& gpu) {
  const auto wanted = gpu.get<"uuid">();
  int count = 0;
  take_step(api, api.cuDeviceGetCount(&count), "CUDA cannot list its devices");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cuda::Device device = 0;
    UuidBytes uuid{};
    if (api.cuDeviceGet(&device, ordinal) != cuda::SUCCESS) continue;
    const auto status =
        api.cuDeviceGetUuid_v2 ? api.cuDeviceGetUuid_v2(&uuid, device) : api.cuDeviceGetUuid(&uuid, device);
    if (wanted && status == cuda::SUCCESS ? uuid == uuid_bytes(*wanted) : gpu.get<"cuda.ordinal">() == ordinal)
      return device;
  }
  throw Error{ErrorKind::no_gpu, "CUDA does not show this GPU to this process"};
}

/// The primary context is counted, so one that the caller holds too lives on.
void in_context(const cuda::Api& api, const Gpu& gpu, const std::function<void()>& work) {
  const cuda::Device device = cuda_device_of(api, gpu);
  cuda::Context context = nullptr;
  take_step(api, api.cuDevicePrimaryCtxRetain(&context, device), "cannot create a context");
  const OnExit release{[&] { api.cuDevicePrimaryCtxRelease_v2(device); }};
  take_step(api, api.cuCtxPushCurrent_v2(context), "cannot use the context");
  const OnExit pop{[&] { api.cuCtxPopCurrent_v2(&context); }};
  work();
}

void launch_mark(const cuda::Api& api) {
  cuda::Module module = nullptr;
  take_step(api, api.cuModuleLoadData(&module, mark_ptx), "cannot compile the test kernel");
  const OnExit unload{[&] { api.cuModuleUnload(module); }};
  cuda::Kernel kernel = nullptr;
  take_step(api, api.cuModuleGetFunction(&kernel, module, "mark"), "cannot load the test kernel");

  unsigned result = 0;
  cuda::Address place = 0;
  take_step(api, api.cuMemAlloc_v2(&place, sizeof result), "cannot allocate memory");
  const OnExit give_back{[&] { api.cuMemFree_v2(place); }};
  void* parameters[] = {&place};
  take_step(api, api.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr),
            "cannot launch the test kernel");
  take_step(api, api.cuCtxSynchronize(), "the test kernel failed");
  take_step(api, api.cuMemcpyDtoH_v2(&result, place, sizeof result), "cannot read the test kernel's result");
  if (result != mark_value) {
    throw Error{ErrorKind::driver_failed, formatted("the test kernel gave {} instead of {}", result, mark_value)};
  }
}

std::int64_t work_area(const cufft::Api& api, const FftGeometry& geometry, cufft::Transform transform) {
  const auto step = [](cufft::Status status) {
    if (status != cufft::SUCCESS) throw cufft::error_for(status);
  };
  cufft::Plan plan = 0;
  step(api.cufftCreate(&plan));
  const OnExit destroy{[&] { api.cufftDestroy(plan); }};
  step(api.cufftSetAutoAllocation(plan, 0));
  long long sides[] = {geometry.block, geometry.block};
  std::size_t bytes = 0;
  step(api.cufftMakePlanMany64(plan, 2, sides, nullptr, 1, 0, nullptr, 1, 0, transform, geometry.batch, &bytes));
  return static_cast<std::int64_t>(bytes);
}

std::int64_t integer_at(const Json& object, std::string_view key) {
  const auto* number = object[key].as<std::int64_t>();
  return number ? *number : 0;
}

/// Runs a probe where it can neither hang nor crash the caller. It must own what it touches.
Result<Json> run_apart(const std::function<Json::Object()>& probe, std::chrono::nanoseconds timeout) {
  const auto as_text = [probe] {
    try {
      return Json(probe()).dump();
    } catch (const Error& error) {
      return Json(Json::Object{{"error", error.message},
                               {"kind", static_cast<int>(error.kind)},
                               {"code", error.driver_code},
                               {"name", error.driver_name}})
          .dump();
    }
  };
  const auto deadline = os::deadline_after(timeout);
  Result<std::string> text = failure(ErrorKind::timed_out, "it did not answer in time");
  if (!cuda::already_open()) {
    text = os::run_in_child(as_text, deadline);
  } else if (auto answer =
                 os::Lane().fetch(as_text, deadline)) {  // The child of a process that has started CUDA cannot use it.
    text = std::move(*answer);
  }
  if (!text) return failure(text.error().kind, "CUDA failed: " + text.error().message);

  std::string_view rest = *text;
  return Json::parse_front(rest).and_then([](const Json& answer) -> Result<Json> {
    const auto* message = answer["error"].as<std::string>();
    if (!message) return answer;
    return failure({static_cast<ErrorKind>(integer_at(answer, "kind")), *message,
                    static_cast<int>(integer_at(answer, "code")), *answer["name"].as<std::string>()});
  });
}

}  // namespace

Result<void> probe_launch(const Gpu& gpu, std::chrono::nanoseconds timeout) {
  const auto probe = [gpu] {
    const cuda::Api api = or_throw(cuda::open());
    in_context(api, gpu, [&] { launch_mark(api); });
    return Json::Object();
  };
  return run_apart(probe, timeout).map([](const Json&) {});
}

Result<FftWork> probe_fft(const Gpu& gpu, const FftGeometry& geometry, std::chrono::nanoseconds timeout) {
  const auto probe = [gpu, geometry] {
    const cuda::Api api = or_throw(cuda::open());
    int version = 0;
    take_step(api, api.cuDriverGetVersion(&version), "CUDA does not tell its version");
    const cufft::Api fft = or_throw(cufft::load(version / 1000));
    Json::Object areas;
    in_context(api, gpu, [&] {
      areas = {{"forward", work_area(fft, geometry, cufft::R2C)}, {"inverse", work_area(fft, geometry, cufft::C2R)}};
    });
    return areas;
  };
  return run_apart(probe, timeout).map([](const Json& areas) {
    return FftWork{integer_at(areas, "forward"), integer_at(areas, "inverse")};
  });
}

}  // namespace gpuscope
