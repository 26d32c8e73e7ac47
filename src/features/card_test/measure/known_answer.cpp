#include "features/card_test/measure/known_answer.hpp"

#include <bit>
#include <cmath>

#include "features/card_test/kernels/scalar_pass.hpp"

namespace gpuscope::card_test {
namespace {

#if defined(_WIN32) && defined(__x86_64__)
// MinGW's own fma rounds twice, so use the processor's instruction.
#define GPUSCOPE_EXACT_FMA __attribute__((target("fma")))
bool has_exact_fma() { return __builtin_cpu_supports("fma"); }
#else
#define GPUSCOPE_EXACT_FMA
bool has_exact_fma() { return true; }
#endif

GPUSCOPE_EXACT_FMA float fused_fp32(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
GPUSCOPE_EXACT_FMA double fused_fp64(double a, double b, double c) { return __builtin_fma(a, b, c); }

u64 scalar_digest(const Encoding& encoding, const Operands& operands) {
  u64 digest = 0;
  for (u32 thread = 0; thread < job_threads; ++thread) {
    if (encoding.kind == Encoding::Kind::integer) {
      digest += scalar_pass<u32>(operands, thread, 0, u32{0}, integer_multiply_add);
    } else if (encoding.bits == 32) {
      digest += scalar_pass<float>(operands, thread, 0, u32{0}, fused_fp32);
    } else {
      digest += scalar_pass<double>(operands, thread, 0, u64{0}, fused_fp64);
    }
  }
  return digest;
}

/// The value of a signed integer, or of a normal floating-point number.
double decode(const Encoding& encoding, u64 bits) {
  const bool is_negative = (bits >> (encoding.bits - 1) & 1) != 0;
  const u64 magnitude = bits & ((u64{1} << (encoding.bits - 1)) - 1);
  if (encoding.kind == Encoding::Kind::integer) {
    return static_cast<double>(magnitude) - (is_negative ? std::ldexp(1.0, static_cast<int>(encoding.bits) - 1) : 0);
  }
  const int digits = static_cast<int>(encoding.bits - 1 - encoding.exponent_bits);
  const int exponent = static_cast<int>(magnitude >> digits) - ((1 << (encoding.exponent_bits - 1)) - 1);
  const u64 significand = (magnitude & ((u64{1} << digits) - 1)) | u64{1} << digits;
  const double value = std::ldexp(static_cast<double>(significand), exponent - digits);
  return is_negative ? -value : value;
}

/// A's rows and then B's, as numbers.
std::vector<double> decoded_rows(const Encoding& encoding, const Shape& shape, const Operands& operands) {
  std::vector<double> values;
  for (u32 row = 0; row < shape.rows + shape.columns; ++row) {
    for (u32 pair = 0; pair < shape.words / 2; ++pair) {
      const u64 bits = operands.element<u64>(row, pair);
      for (u32 shift = 0; shift < 64; shift += encoding.bits) values.push_back(decode(encoding, bits >> shift));
    }
  }
  return values;
}

/// A plain matrix product, which knows nothing of how the kernels spread it over their threads.
u64 product_digest(const Encoding& encoding, const Shape& shape, const Operands& operands) {
  const std::vector<double> values = decoded_rows(encoding, shape, operands);
  const std::size_t length = shape.words * 32 / encoding.bits;
  u64 digest = 0;
  for (u32 row = 0; row < shape.rows; ++row) {
    for (u32 column = 0; column < shape.columns; ++column) {
      const double* a = &values[row * length];
      const double* b = &values[shape.row_of_b(column) * length];
      double sum = 0;
      for (std::size_t k = 0; k < length; ++k) sum += a[k] * b[k];

      const u32 place = shape.place(row, column);
      if (encoding.kind == Encoding::Kind::integer) {
        digest += digest_share(static_cast<int>(sum), place);
      } else if (encoding.bits == 64) {
        digest += digest_share(sum, place);
      } else {
        digest += digest_share(static_cast<float>(sum), place);
      }
    }
  }
  return digest;
}

/// For operands of one bit, the tensor cores count the ones in the AND or the XOR of two rows.
u64 bit_count_digest(const Encoding& encoding, const Shape& shape, const Operands& operands) {
  std::vector<u32> words;
  for (u32 row = 0; row < shape.rows + shape.columns; ++row) {
    for (u32 index = 0; index < shape.words; ++index) words.push_back(operands.word(row, index));
  }
  u64 digest = 0;
  for (u32 row = 0; row < shape.rows; ++row) {
    for (u32 column = 0; column < shape.columns; ++column) {
      const u32* a = &words[std::size_t{row} * shape.words];
      const u32* b = &words[std::size_t{shape.row_of_b(column)} * shape.words];
      int ones = 0;
      for (u32 k = 0; k < shape.words; ++k) {
        ones += std::popcount(encoding.kind == Encoding::Kind::bits_and ? a[k] & b[k] : a[k] ^ b[k]);
      }
      digest += digest_share(ones, shape.place(row, column));
    }
  }
  return digest;
}

u64 pass_digest(const Format& format, const Operands& operands) {
  if (!format.shape) return scalar_digest(format.encoding, operands);
  if (format.encoding.bits == 1) return bit_count_digest(format.encoding, *format.shape, operands);
  return product_digest(format.encoding, *format.shape, operands);
}

}  // namespace

std::optional<Job> exact_job(const Format& format, u32 seed) {
  if (!format.encoding.exact || !(format.shape || has_exact_fma())) return std::nullopt;
  if (format.shape) return Job{.seed = seed, .passes = 1, .depth = 1, .mask = *format.encoding.exact};
  return Job{.seed = seed, .passes = 24, .depth = 0, .mask = *format.encoding.exact};
}

std::optional<u64> known_digest(const Format& format, const Job& job) {
  const auto exact = exact_job(format, job.seed);
  if (!exact || job.passes != exact->passes || job.depth != exact->depth || job.mask != exact->mask)
    return std::nullopt;
  u64 digest = 0;
  for (u32 pass = 0; pass < job.passes; ++pass) digest += pass_digest(format, Operands(job, pass));
  return digest;
}

}  // namespace gpuscope::card_test
