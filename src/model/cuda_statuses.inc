// The statuses that gpuscope tells apart, under their names in cuda.h less the CUDA_, with what each means.
// clang-format off
GPUSCOPE_CUDA_STATUS(SUCCESS, 0, "no error")
GPUSCOPE_CUDA_STATUS(ERROR_INVALID_VALUE, 1, "invalid argument")
GPUSCOPE_CUDA_STATUS(ERROR_OUT_OF_MEMORY, 2, "out of memory")
GPUSCOPE_CUDA_STATUS(ERROR_NOT_INITIALIZED, 3, "CUDA is not initialised")
GPUSCOPE_CUDA_STATUS(ERROR_STUB_LIBRARY, 34, "the library is the toolkit's stub")
GPUSCOPE_CUDA_STATUS(ERROR_NO_DEVICE, 100, "no CUDA-capable device is detected")
GPUSCOPE_CUDA_STATUS(ERROR_INVALID_DEVICE, 101, "invalid device ordinal")
GPUSCOPE_CUDA_STATUS(ERROR_INVALID_CONTEXT, 201, "the thread has no context")
GPUSCOPE_CUDA_STATUS(ERROR_JIT_COMPILATION_DISABLED, 223, "compiling PTX is disabled")
GPUSCOPE_CUDA_STATUS(ERROR_NOT_FOUND, 500, "the driver has no such symbol")
GPUSCOPE_CUDA_STATUS(ERROR_NOT_SUPPORTED, 801, "operation not supported")
GPUSCOPE_CUDA_STATUS(ERROR_SYSTEM_NOT_READY, 802, "the system is not ready")
GPUSCOPE_CUDA_STATUS(ERROR_SYSTEM_DRIVER_MISMATCH, 803, "the CUDA library does not match the driver")
GPUSCOPE_CUDA_STATUS(ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, 804, "this GPU does not allow forward compatibility")
GPUSCOPE_CUDA_STATUS(ERROR_UNKNOWN, 999, "unknown error")

#undef GPUSCOPE_CUDA_STATUS
