#pragma once

// Philox2x64-10 for a row of counters on a CPU. One draw is a long chain of wide multiplies, so several go
// round by round: some on the scalar multiplier, and with AVX2 twice as many beside them on the vector units.

#include "covey/detail/sampling/variate.hpp"

#if defined(COVEY_ON_CPU) && defined(__AVX2__)
#include <immintrin.h>
#define COVEY_PHILOX_VECTORS 2
#else
#define COVEY_PHILOX_VECTORS 0
#endif

namespace covey {

inline constexpr int philox_scalars = 4;
inline constexpr int philox_row = philox_scalars + 4 * COVEY_PHILOX_VECTORS;

#if COVEY_PHILOX_VECTORS > 0
struct PhiloxVector {
  __m256i first, second;

  /// The product's 128 bits are put together from four of 32 by 32.
  [[gnu::always_inline]] void round(std::uint64_t key) {
    const auto all = [](std::uint64_t word) { return _mm256_set1_epi64x(static_cast<long long>(word)); };
    constexpr int upper_halves = 0xAA;
    const __m256i low_factor = all(PHILOX_M2x64_0);
    const __m256i high_factor = all(PHILOX_M2x64_0 >> 32U);
    const __m256i upper = _mm256_srli_epi64(first, 32);
    const __m256i lowest = _mm256_mul_epu32(first, low_factor);
    const __m256i cross =
        _mm256_add_epi64(_mm256_mul_epu32(upper, low_factor), _mm256_srli_epi64(lowest, 32));
    const __m256i middle = _mm256_add_epi64(_mm256_mul_epu32(first, high_factor),
                                            _mm256_blend_epi32(cross, _mm256_setzero_si256(), upper_halves));
    const __m256i carries = _mm256_add_epi64(_mm256_srli_epi64(cross, 32), _mm256_srli_epi64(middle, 32));
    const __m256i high = _mm256_add_epi64(_mm256_mul_epu32(upper, high_factor), carries);
    first = _mm256_xor_si256(high, _mm256_xor_si256(all(key), second));
    second = _mm256_blend_epi32(lowest, _mm256_slli_epi64(middle, 32), upper_halves);
  }
};
#endif

/// Replaces `philox_row` sample indices with the first word of Coordinate::random_bits.
KOKKOS_FORCEINLINE_FUNCTION void draw_philox_row(std::int64_t* words, std::uint64_t seed,
                                                 std::uint64_t name_hash) {
  philox2x64_ctr_t scalars[philox_scalars];
  COVEY_UNROLL
  for (int k = 0; k < philox_scalars; ++k) scalars[k] = {{static_cast<std::uint64_t>(words[k]), name_hash}};
#if COVEY_PHILOX_VECTORS > 0
  auto* rest = reinterpret_cast<__m256i*>(words + philox_scalars);
  const __m256i name = _mm256_set1_epi64x(static_cast<long long>(name_hash));
  PhiloxVector vectors[]{{_mm256_loadu_si256(rest), name}, {_mm256_loadu_si256(rest + 1), name}};
#endif
  philox2x64_key_t key{{seed}};
  COVEY_UNROLL
  for (int round = 0; round < 10; ++round, key.v[0] += PHILOX_W64_0) {
#if COVEY_PHILOX_VECTORS > 0
    vectors[0].round(key.v[0]);
    vectors[1].round(key.v[0]);
#endif
    COVEY_UNROLL
    for (philox2x64_ctr_t& counter : scalars) counter = philox2x64_R(1, counter, key);
  }
  COVEY_UNROLL
  for (int k = 0; k < philox_scalars; ++k) words[k] = static_cast<std::int64_t>(scalars[k].v[0]);
#if COVEY_PHILOX_VECTORS > 0
  _mm256_storeu_si256(rest, vectors[0].first);
  _mm256_storeu_si256(rest + 1, vectors[1].first);
#endif
}

/// Coordinate::fraction_of, in a form that a compiler can vectorise: 52 bits become the digits of a double
/// from 1 to 2, and the 53rd is added.
KOKKOS_FORCEINLINE_FUNCTION double vector_fraction_of(std::uint64_t bits) {
  const auto upper = Kokkos::bit_cast<double>(bits >> 12U | 0x3FF0000000000000U) - 1;
  const auto last_digit = Kokkos::bit_cast<double>((0 - (bits >> 11U & 1U)) & 0x3CA0000000000000U);
  return upper + last_digit;
}

}  // namespace covey
