// Every function of cuFFT that gpuscope calls, with its parameters. tests/abi compares each with cufft.h.
// clang-format off
GPUSCOPE_CUFFT_FUNCTION(cufftCreate, Plan*)
GPUSCOPE_CUFFT_FUNCTION(cufftDestroy, Plan)
GPUSCOPE_CUFFT_FUNCTION(cufftSetAutoAllocation, Plan, int)
GPUSCOPE_CUFFT_FUNCTION(cufftMakePlanMany64, Plan, int, long long*, long long*, long long, long long, long long*, long long, long long, Transform, long long, std::size_t*)

#undef GPUSCOPE_CUFFT_FUNCTION
