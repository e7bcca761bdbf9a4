#pragma once

// From a sample's index to the fraction or normal score from which a distribution makes its value.

#include <numbers>

#include "covey/detail/base/mixing.hpp"
#include "covey/detail/base/space.hpp"
#include "covey/detail/sampling/design.hpp"

// Random123 marks its functions for the device alone unless told otherwise.
#define R123_CUDA_DEVICE KOKKOS_FUNCTION
#define R123_USE_SSE 0
#ifdef __SYCL_DEVICE_ONLY__
// It takes the device for the host, whose 128-bit integers and assembly a device lacks.
#define R123_USE_GNU_UINT128 0
#define R123_USE_MULHILO64_ASM 0
#define R123_USE_MULHILO64_C99 1
#endif
#include <Random123/philox.h>

namespace covey {

KOKKOS_INLINE_FUNCTION double share_below(double score) {
  return 0.5 * Kokkos::erfc(-score / std::numbers::sqrt2);
}

/// The inverse of `share_below`, for a share above 0 and at most a half: Hastings' estimate, good to 5e-4,
/// and two steps of Halley's method.
KOKKOS_INLINE_FUNCTION double lower_score(double share) {
  const double t = Kokkos::sqrt(-2 * Kokkos::log(share));
  double score =
      (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t;
  for (int round = 0; round < 2; ++round) {
    const double newton = (share_below(score) - share) * 2.5066282746310002 * Kokkos::exp(score * score / 2);
    score -= newton / (1 + score * newton / 2);
  }
  return score;
}

/// The part of the normal bell from which scores come. Each tail is measured from its own end, which keeps
/// its digits.
struct ScoreWindow {
  double below = 0, above = 0;  ///< the shares that are cut off
  double inside = 1;

  static ScoreWindow between(const Uniform& scores) {
    const double below = share_below(scores.low);
    const double above = share_below(-scores.high);
    return {below, above,
            below < above ? share_below(scores.high) - below : share_below(-scores.low) - above};
  }

  /// `rest` is 1 - `fraction`.
  KOKKOS_FUNCTION double score_at(double fraction, double rest) const {
    const double lower = below + inside * fraction;
    const double upper = above + inside * rest;
    const double score = lower_score(Kokkos::max(Kokkos::min(lower, upper), 1e-300));
    return lower < upper ? score : -score;
  }
};

/// One dimension of the design: the independent random numbers of one named value.
struct Coordinate {
  std::uint64_t seed;
  std::uint64_t name_hash;
  Design design;
  std::int64_t strata;
  const std::uint64_t* directions;  ///< under Sobol's design
  double weight = 1;                ///< in a correlated score

  /// In [0, 1) under the random design, and strictly between under the others.
  KOKKOS_FORCEINLINE_FUNCTION double fraction(std::int64_t sample) const {
    return design == Design::random ? fraction_of(random_bits(sample).v[0]) : designed_fraction(sample);
  }

  KOKKOS_FUNCTION double score_times(std::int64_t sample, double factor) const {
    if (design != Design::random) {
      const double share = designed_fraction(sample);
      return factor * ScoreWindow{}.score_at(share, 1 - share);
    }
    const philox2x64_ctr_t bits = random_bits(sample);  // Box-Muller
    const double radius = Kokkos::sqrt(-2 * Kokkos::log(1 - fraction_of(bits.v[0])));
    return factor * radius * Kokkos::cos(2 * std::numbers::pi * fraction_of(bits.v[1]));
  }

  KOKKOS_FORCEINLINE_FUNCTION philox2x64_ctr_t random_bits(std::int64_t sample) const {
    const philox2x64_ctr_t counter{{static_cast<std::uint64_t>(sample), name_hash}};
    return philox2x64_R(10, counter, philox2x64_key_t{{seed}});
  }

  KOKKOS_FORCEINLINE_FUNCTION static double fraction_of(std::uint64_t bits) {
    return static_cast<double>(static_cast<std::int64_t>(bits >> 11U)) * 0x1p-53;
  }

  COVEY_CALLED_FUNCTION double designed_fraction(std::int64_t sample) const {
    constexpr double least = 0x1p-53;
    const double share =
        design == Design::sobol
            ? fraction_of(sobol_bits(sample))
            : (static_cast<double>(stratum_of(sample)) + fraction_of(random_bits(sample).v[0])) /
                  static_cast<double>(strata);
    return Kokkos::clamp(share, least, 1 - least);
  }

  /// With Owen's scramble: whether a digit flips is a hash of the digits before it.
  KOKKOS_FUNCTION std::uint64_t sobol_bits(std::int64_t sample) const {
    std::uint64_t point = 0;
    const std::uint64_t* direction = directions;
    for (auto rest = static_cast<std::uint64_t>(sample); rest != 0; rest >>= 1U, ++direction)
      point ^= *direction * (rest & 1U);
    // One hash has a bit for each node of a tree that is six digits deep.
    constexpr unsigned depth = 6;
    const std::uint64_t key = mixed(mixed(0, seed), name_hash);
    std::uint64_t flips = 0;
    for (unsigned done = 0; done < 53; done += depth) {
      const std::uint64_t tree = mixed(key, (point >> 1U | 1ULL << 63U) >> (63 - done));
      for (unsigned digit = done, node = 1; digit < done + depth; ++digit) {
        flips |= (tree >> node & 1U) << (63 - digit);
        node = 2 * node + (point >> (63 - digit) & 1U);
      }
    }
    return point ^ flips;
  }

  /// A random permutation that needs no table: a Feistel network on enough bits, repeated until it lands in
  /// the range.
  KOKKOS_FUNCTION std::uint64_t stratum_of(std::int64_t sample) const {
    const auto count = static_cast<std::uint64_t>(strata);
    unsigned half_bits = 2;
    while ((count - 1) >> (2 * half_bits) != 0) ++half_bits;
    const std::uint64_t mask = (1ULL << half_bits) - 1;
    const std::uint64_t key = mixed(mixed(mixed(0, seed), name_hash), sample / strata);
    auto place = static_cast<std::uint64_t>(sample % strata);
    do {
      for (std::uint64_t round = 0; round < 8; ++round) {
        const std::uint64_t right = place & mask;
        place = right << half_bits | (((place >> half_bits) + mixed(key, right << 3U | round)) & mask);
      }
    } while (place >= count);
    return place;
  }
};

/// All that the draws of one value have in common.
struct VariateSource {
  Coordinate own;
  const Coordinate* terms = nullptr;  ///< if the value is correlated, its score is the weighted sum of theirs
  int term_count = 0;
  bool is_truncated = false;
  ScoreWindow window = {};
  std::int64_t grid_stride = 1;
  DrawOrder order = {};
};

/// For a distribution that needs only a fraction, which has been drawn already.
struct ReadyVariate {
  double drawn;

  KOKKOS_FORCEINLINE_FUNCTION double fraction() const { return drawn; }
  KOKKOS_FUNCTION static double exp(double x) { return Kokkos::exp(x); }
};

/// What a distribution's `draw` may ask for, of one sample.
struct Variate {
  const VariateSource& source;
  std::int64_t sample;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t draw_index() const { return source.order.index_of(sample); }

  /// Uniform, from 0 to 1.
  KOKKOS_FORCEINLINE_FUNCTION double fraction() const {
    return source.term_count == 0 ? source.own.fraction(draw_index()) : share_below(correlated_score());
  }

  /// A normal score, within the window of a truncated distribution.
  KOKKOS_FUNCTION double score_times(double factor) const {
    if (source.term_count > 0) {
      const double score = correlated_score();
      return factor *
             (source.is_truncated ? source.window.score_at(share_below(score), share_below(-score)) : score);
    }
    if (!source.is_truncated) return source.own.score_times(draw_index(), factor);
    const double share = Kokkos::max(source.own.fraction(draw_index()), 0x1p-54);
    return factor * source.window.score_at(share, 1 - share);
  }

  /// The sample's place on this value's axis of the grid.
  KOKKOS_FUNCTION std::int64_t point_of(std::int64_t count) const {
    return sample / source.grid_stride % count;
  }

  KOKKOS_FUNCTION static double exp(double x) { return Kokkos::exp(x); }
  KOKKOS_FUNCTION static double log(double x) { return Kokkos::log(x); }

  COVEY_CALLED_FUNCTION double correlated_score() const {
    double score = 0;
    for (int k = 0; k < source.term_count; ++k)
      score += source.terms[k].score_times(draw_index(), source.terms[k].weight);
    return score;
  }
};

}  // namespace covey
