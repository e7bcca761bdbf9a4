#pragma once

// Four normal numbers from one counter: Philox4x32 of Salmon, Moraes, Dror and Shaw, with the eight rounds
// from which they know of no flaw, and the Box-Muller transform. Both are written once for a lone sample and
// for a vector register, in operations that round alike everywhere. The numbers are float32 in a run of any
// precision, and reach 6.5 standard deviations.

#include <cstdint>

#include "covey/detail/simd/rows.hpp"

#if defined(COVEY_ON_CPU) && defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
#define COVEY_HAS_VECTOR_WORDS
#endif

namespace covey::normals {

struct Generator {
  std::uint64_t seed;
  int rounds;  ///< 7 or 8
};

struct LoneWords {
  using Words = std::uint32_t;
  using Floats = float;
  static constexpr int width = 1;

  KOKKOS_FORCEINLINE_FUNCTION static void multiply(Words a, std::uint32_t factor, Words& high, Words& low) {
    const std::uint64_t product = std::uint64_t{a} * factor;
    high = static_cast<Words>(product >> 32U);
    low = static_cast<Words>(product);
  }
  KOKKOS_FORCEINLINE_FUNCTION static Floats signed_value(Words a) {
    return static_cast<float>(static_cast<std::int32_t>(a));
  }
  KOKKOS_FORCEINLINE_FUNCTION static Floats all(float a) { return a; }
  KOKKOS_FORCEINLINE_FUNCTION static Floats fma(Floats a, Floats b, Floats c) { return covey::fma(a, b, c); }
  KOKKOS_FORCEINLINE_FUNCTION static Floats sqrt(Floats a) { return covey::sqrt(a); }
  KOKKOS_FORCEINLINE_FUNCTION static Words bits_of(Floats a) { return Kokkos::bit_cast<Words>(a); }
  KOKKOS_FORCEINLINE_FUNCTION static Floats from_bits(Words a) { return Kokkos::bit_cast<Floats>(a); }
};

#ifdef COVEY_HAS_VECTOR_WORDS
struct VectorWords {
#ifdef __AVX512F__
  static constexpr int width = 16;
#else
  static constexpr int width = 8;
#endif
  using Words [[gnu::vector_size(4 * width)]] = std::uint32_t;
  using Whole [[gnu::vector_size(4 * width)]] = std::int32_t;
  using Floats [[gnu::vector_size(4 * width)]] = float;

  COVEY_PACK_INLINE static Floats signed_value(Words a) { return __builtin_convertvector(Whole(a), Floats); }
  COVEY_PACK_INLINE static Floats all(float a) { return a - Floats{}; }
  COVEY_PACK_INLINE static Words bits_of(Floats a) { return Words(a); }
  COVEY_PACK_INLINE static Floats from_bits(Words a) { return Floats(a); }

  // The multiplier takes every other word. The masked forms spare GCC 12 a false warning.
#ifdef __AVX512F__
  COVEY_PACK_INLINE static void multiply(Words a, std::uint32_t factor, Words& high, Words& low) {
    const __m512i factors = _mm512_set1_epi64(factor);
    const __m512i even = _mm512_maskz_mul_epu32(0xFF, __m512i(a), factors);
    const __m512i odd =
        _mm512_maskz_mul_epu32(0xFF, _mm512_maskz_shuffle_epi32(0xFFFF, __m512i(a), _MM_PERM_CDAB), factors);
    high = Words(_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_CDAB));
    low = Words(_mm512_mask_shuffle_epi32(even, 0xAAAA, odd, _MM_PERM_CDAB));
  }
  COVEY_PACK_INLINE static Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
  COVEY_PACK_INLINE static Floats sqrt(Floats a) { return _mm512_maskz_sqrt_ps(0xFFFF, a); }
#else
  COVEY_PACK_INLINE static void multiply(Words a, std::uint32_t factor, Words& high, Words& low) {
    const __m256i factors = _mm256_set1_epi64x(factor);
    const __m256i even = _mm256_mul_epu32(__m256i(a), factors);
    const __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(__m256i(a), 32), factors);
    high = Words(_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xAA));
    low = Words(_mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xAA));
  }
  COVEY_PACK_INLINE static Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
  COVEY_PACK_INLINE static Floats sqrt(Floats a) { return _mm256_sqrt_ps(a); }
#endif
};
#else
using VectorWords = LoneWords;
#endif

#ifdef COVEY_ON_CPU
/// Two values whose operations take turns, since each alone is one long chain.
template <class Value>
struct Two {
  Value first, second;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COVEY_TWO_OPERATOR(op)                                                                             \
  COVEY_PACK_INLINE Two operator op(const Two& b) const { return {first op b.first, second op b.second}; } \
  template <class Number>                                                                                  \
  COVEY_PACK_INLINE Two operator op(Number b) const {                                                      \
    return {first op b, second op b};                                                                      \
  }
  COVEY_TWO_OPERATOR(+)
  COVEY_TWO_OPERATOR(-)
  COVEY_TWO_OPERATOR(*)
  COVEY_TWO_OPERATOR(&)
  COVEY_TWO_OPERATOR(|)
  COVEY_TWO_OPERATOR(^)
  COVEY_TWO_OPERATOR(<<)
  COVEY_TWO_OPERATOR(>>)
#undef COVEY_TWO_OPERATOR
  // NOLINTEND(bugprone-macro-parentheses)
};

template <class On>
struct TwoOf {
  using Words = Two<typename On::Words>;
  using Floats = Two<typename On::Floats>;

  COVEY_PACK_INLINE static void multiply(const Words& a, std::uint32_t factor, Words& high, Words& low) {
    On::multiply(a.first, factor, high.first, low.first);
    On::multiply(a.second, factor, high.second, low.second);
  }
  COVEY_PACK_INLINE static Floats signed_value(const Words& a) {
    return {On::signed_value(a.first), On::signed_value(a.second)};
  }
  COVEY_PACK_INLINE static Floats all(float a) { return {On::all(a), On::all(a)}; }
  COVEY_PACK_INLINE static Floats fma(const Floats& a, const Floats& b, const Floats& c) {
    return {On::fma(a.first, b.first, c.first), On::fma(a.second, b.second, c.second)};
  }
  COVEY_PACK_INLINE static Floats sqrt(const Floats& a) { return {On::sqrt(a.first), On::sqrt(a.second)}; }
  COVEY_PACK_INLINE static Words bits_of(const Floats& a) {
    return {On::bits_of(a.first), On::bits_of(a.second)};
  }
  COVEY_PACK_INLINE static Floats from_bits(const Words& a) {
    return {On::from_bits(a.first), On::from_bits(a.second)};
  }
};
#endif

/// Turns a counter into random words. Random123 has no form for vectors, and the tests compare with it.
template <class On>
KOKKOS_FORCEINLINE_FUNCTION void philox(typename On::Words (&words)[4], Generator generator) {
  auto first_key = static_cast<std::uint32_t>(generator.seed);
  auto second_key = static_cast<std::uint32_t>(generator.seed >> 32U);
  COVEY_UNROLL
  for (int round = 0; round < 8; ++round) {
    if (round == 7 && generator.rounds == 7) break;
    typename On::Words high[2];
    typename On::Words low[2];
    On::multiply(words[0], 0xD2511F53U, high[0], low[0]);
    On::multiply(words[2], 0xCD9E8D57U, high[1], low[1]);
    words[0] = high[1] ^ words[1] ^ first_key;
    words[1] = low[1];
    words[2] = high[0] ^ words[3] ^ second_key;
    words[3] = low[0];
    first_key += 0x9E3779B9U;
    second_key += 0xBB67AE85U;
  }
}

/// The coefficients start with the highest power's.
template <class On, class... Rest>
KOKKOS_FORCEINLINE_FUNCTION auto polynomial(typename On::Floats x, float first, Rest... rest) {
  typename On::Floats sum = On::all(first);
  ((sum = On::fma(sum, x, On::all(rest))), ...);
  return sum;
}

/// The polynomials interpolate at Chebyshev's nodes, to about float32's precision.
template <class On>
KOKKOS_FORCEINLINE_FUNCTION void box_muller(typename On::Words for_radius, typename On::Words for_angle,
                                            typename On::Floats* pair) {
  // A share of 2^31, as a power of two times a number between the roots of 1/2 and of 2.
  constexpr std::uint32_t root_of_half = 0x3F3504F3U;
  const auto bits = On::bits_of(On::signed_value(for_radius >> 1U | 1U)) - (root_of_half + (31U << 23U));
  const auto excess = On::from_bits((bits & 0x007FFFFFU) + root_of_half) - 1.0F;
  const auto of_excess = polynomial<On>(excess, 0.197907015F, -0.322524958F, 0.345564121F, -0.398266958F,
                                        0.499378139F, -0.66669212F, 1.0000075F, -2.0F);
  const auto of_power = On::signed_value(bits & 0xFF800000U) * (-1.38629436F * 0x1p-23F);
  const auto radius = On::sqrt(On::fma(excess, of_excess, of_power));
  // In right angles, from -1 to 1. The lowest bit picks the half of the circle.
  const auto angle = On::signed_value(for_angle) * 0x1p-31F;
  const auto square = angle * angle;
  const auto sine = angle * polynomial<On>(square, 0.000151671704F, -0.00467414384F, 0.0796899183F,
                                           -0.64596376F, 1.57079632F);
  const auto cosine =
      polynomial<On>(square, 0.000858134467F, -0.0208105152F, 0.253650674F, -1.2336982F, 0.999999953F);
  pair[0] = radius * sine;
  pair[1] = On::from_bits(On::bits_of(radius * cosine) ^ for_angle << 31U);
}

template <class On>
KOKKOS_FORCEINLINE_FUNCTION void draw_four(typename On::Words (&counter)[4], Generator generator,
                                           typename On::Floats (&out)[4]) {
  philox<On>(counter, generator);
  box_muller<On>(counter[0], counter[1], out);
  box_muller<On>(counter[2], counter[3], out + 2);
}

/// Each lane's counter, a word at a time.
template <int Lanes>
struct Counters {
  std::uint32_t words[4][Lanes];
};

/// Writes four rows for each of `blocks` counters in a row, which differ in their third word.
template <std::floating_point Real>
KOKKOS_FUNCTION void draw_blocks(const Counters<1>& counters, Generator generator, int blocks, Real* rows) {
  for (int block = 0; block < blocks; ++block) {
    const auto& words = counters.words;
    std::uint32_t counter[4]{words[0][0], words[1][0], words[2][0] + block, words[3][0]};
    float drawn[4];
    draw_four<LoneWords>(counter, generator, drawn);
    for (int k = 0; k < 4; ++k) rows[4 * block + k] = drawn[k];
  }
}

#ifdef COVEY_ON_CPU
template <class On, template <class> class Row, class Real>
COVEY_PACK_INLINE void put(const typename On::Floats& drawn, Row<Real>& row, int lane) {
  if constexpr (On::width == 1) {
    set_lane(row, lane, drawn);
  } else {
    using Reals [[gnu::vector_size(sizeof(Real) * On::width)]] = Real;
    const auto reals = __builtin_convertvector(drawn, Reals);
    std::memcpy(reinterpret_cast<char*>(&row) + lane * sizeof(Real), &reals, sizeof reals);
  }
}

template <template <class> class Row, class Real>
[[gnu::noinline]] void draw_blocks(const Counters<Row<Real>::lanes>& counters, Generator generator,
                                   int blocks, Row<Real>* rows) {
  using On = std::conditional_t<Row<Real>::lanes % VectorWords::width == 0, VectorWords, LoneWords>;
  for (int lane = 0; lane < Row<Real>::lanes; lane += On::width) {
    typename On::Words first[4];
    for (int k = 0; k < 4; ++k) std::memcpy(&first[k], counters.words[k] + lane, sizeof first[k]);
    Row<Real>* next = rows;
    for (int left = blocks; left > 1; left -= 2, first[2] += 2U, next += 8) {
      Two<typename On::Words> counter[4]{
          {first[0], first[0]}, {first[1], first[1]}, {first[2], first[2] + 1U}, {first[3], first[3]}};
      Two<typename On::Floats> drawn[4];
      draw_four<TwoOf<On>>(counter, generator, drawn);
      COVEY_UNROLL
      for (int k = 0; k < 4; ++k) {
        put<On>(drawn[k].first, next[k], lane);
        put<On>(drawn[k].second, next[4 + k], lane);
      }
    }
    if (blocks % 2 == 0) continue;
    typename On::Floats drawn[4];
    draw_four<On>(first, generator, drawn);
    COVEY_UNROLL
    for (int k = 0; k < 4; ++k) put<On>(drawn[k], next[k], lane);
  }
}
#endif

}  // namespace covey::normals
