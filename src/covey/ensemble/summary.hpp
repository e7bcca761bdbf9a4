#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "covey/base/status.hpp"
#include "covey/ensemble/histogram.hpp"

namespace covey {

/// What cannot be computed, such as the mean of no samples, is NaN.
struct Statistics {
  std::int64_t count;
  double mean;
  double std;  ///< with count - 1 in the denominator; 0 for one sample
  double min;
  double max;
};

/// The sums of one value, held exactly as long integers, so that the order of the terms cannot matter.
/// Plain data: a kernel fills it (summarize.cpp).
struct Moments {
  /// Digits are base 2^32, kept in 64 bits so that a whole batch is added before any carry.
  static constexpr int digit_bits = 32;
  /// A double is a whole multiple of 2^-1074 that has at most 2098 bits; 64 more hold the count.
  static constexpr int unit_exponent = -1074;
  static constexpr int sum_digits = 69;
  static constexpr int square_digits = 135;

  std::int64_t count = 0;
  std::int64_t sum[sum_digits] = {};
  std::int64_t squares[square_digits] = {};
  /// The extremes as integers in the same order as the doubles, with -0 below +0.
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;

  Moments& operator+=(const Moments& other);
  Statistics statistics() const;
};

/// What is reported of a set of results. Summaries of batches add up to the same bits in any order.
struct Summary {
  std::array<std::int64_t, status_count> status_counts{};
  std::int64_t sample_steps = 0;
  /// The sum of a hash of each sample's index and results.
  std::uint64_t checksum = 0;
  /// For each state, over the samples that are `finished` or `stopped`; then for each of
  /// Layout::saved_names, over the samples that were present at its time; then for each of
  /// Layout::sensitivity_names, as for a state, where it is finite.
  std::vector<Moments> states;
  std::vector<Histogram> histograms;
  std::int64_t rejected_steps = 0;
  std::vector<std::int64_t> stop_counts = {};  ///< by Layout::stops

  Summary& operator+=(const Summary& other);
  /// Within 1% of the least value of a state that has this share of the samples at or below it; NaN if there
  /// are no samples. Throws InputError unless the share is 0 to 1.
  double quantile(std::size_t state, double share) const;
  /// At most this many bins of about equal width, from the least value to the greatest, with exact counts.
  Bins bins(std::size_t state, int most) const;
  std::int64_t count_of(Status status) const { return status_counts[static_cast<std::size_t>(status)]; }
};

}  // namespace covey
