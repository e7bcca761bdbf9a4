#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace covey {

/// Bin k lies between edges k and k + 1. A value on an inner edge counts in the bin further from zero.
struct Bins {
  std::vector<double> edges;
  std::vector<std::int64_t> counts;
};

/// Counts of values in fixed logarithmic buckets, 64 to an octave, so that the order of the values cannot
/// matter. The middle of a bucket is within 0.8% of any value in it.
struct Histogram {
  static constexpr unsigned octave_bits = 6;

  /// By level, negated for a negative value. Checkpoints store these keys.
  std::map<int, std::int64_t> counts;

  /// The bucket of a finite double, by its bits without the sign. It rises with the value, and is 0 for zero
  /// alone.
  static constexpr int level_of(std::uint64_t magnitude) {
    if (magnitude == 0) return 0;
    unsigned octaves = 52;  // those of the subnormal numbers
    for (; magnitude >> 52U == 0; magnitude <<= 1U) --octaves;
    return static_cast<int>((magnitude >> (52 - octave_bits)) + (octaves << octave_bits));
  }

  /// `level_of` without its branches, for a value that is neither zero nor subnormal.
  static constexpr std::int64_t level_of_normal(std::uint64_t magnitude) {
    return static_cast<std::int64_t>((magnitude >> (52 - octave_bits)) + (52U << octave_bits));
  }

  /// The value that lies a share `along` of the way up through a bucket.
  static double value_in(int key, double along);

  Histogram& operator+=(const Histogram& other);

  /// `least` and `greatest` are the exact extremes; see Summary.
  double quantile(double share, double least, double greatest) const;
  Bins bins(int most, double least, double greatest) const;
};

}  // namespace covey
