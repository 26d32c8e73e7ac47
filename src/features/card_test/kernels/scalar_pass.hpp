#pragma once

#include "interface.hpp"

#ifdef __CUDA_ARCH__
#define GPUSCOPE_UNROLL _Pragma("unroll")
#else
#define GPUSCOPE_UNROLL
#endif

// The work of the INT32, FP32 and FP64 kernels. The host runs the same code to know the answer: a fused multiply-add
// has one right result under IEEE 754.
namespace gpuscope::card_test {

inline constexpr u32 scalar_values = 8;
inline constexpr u32 scalar_steps = 32;
/// Of one thread, for each unit of a Job's depth.
inline constexpr u32 scalar_multiply_adds = scalar_values * scalar_steps;

/// Uses both halves of the product.
[[nodiscard]] constexpr u32 integer_multiply_add(u32 a, u32 b, u32 c) {
  const u64 product = u64{a} * b;
  return static_cast<u32>(product) + static_cast<u32>(product >> 32) + c;
}

/// One thread's share of the digest of one pass. `flip` is 0, or a bit to get wrong in one result.
template <class T, class Bits, class MultiplyAdd>
[[nodiscard]] constexpr u64 scalar_pass(const Operands& operands, u32 thread, u32 depth, Bits flip,
                                        MultiplyAdd multiply_add) {
  T values[scalar_values] = {};
  u64 digest = 0;
  GPUSCOPE_UNROLL
  for (u32 i = 0; i < scalar_values; ++i) {
    values[i] = multiply_add(operands.element<T>(thread, 3 * i), operands.element<T>(thread, 3 * i + 1),
                             operands.element<T>(thread, 3 * i + 2));
    digest += digest_share(__builtin_bit_cast(Bits, values[i]) ^ (i == 0 ? flip : 0), thread * scalar_values + i);
  }
  if (depth == 0) return digest;

  // x * x + c is chaotic: it never overflows, and an error grows instead of fading. It also reads only one register, so
  // its speed does not depend on how the driver's compiler spreads values over the register banks.
  const auto offset = static_cast<T>(-127) / 64;
  for (u32 i = 0; i < scalar_values; ++i) values[i] = operands.element<T>(thread, 3 * i) / 2;
  for (u32 repeat = 0; repeat < depth; ++repeat) {
    GPUSCOPE_UNROLL
    for (u32 step = 0; step < scalar_steps; ++step) {
      for (T& value : values) value = multiply_add(value, value, offset);
    }
  }
  for (u32 i = 0; i < scalar_values; ++i) digest += digest_share(values[i], thread * scalar_values + i);
  return digest;
}

}  // namespace gpuscope::card_test
