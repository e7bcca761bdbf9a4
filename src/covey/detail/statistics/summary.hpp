#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "covey/detail/base/status.hpp"
#include "covey/detail/statistics/even_counts.hpp"
#include "covey/detail/statistics/kept_values.hpp"
#include "covey/detail/statistics/subsample.hpp"

namespace covey {

/// What cannot be computed, such as the mean of no samples, is NaN.
struct Statistics {
  std::int64_t count;
  double mean;
  double std;  ///< with count - 1 in the denominator; 0 for one sample
  double min;
  double max;

  /// The standard error of the mean, if the samples are independent.
  double standard_error() const { return std / std::sqrt(static_cast<double>(count)); }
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

  /// The values must be finite.
  static Moments of(std::span<const double> values);

  Moments& operator+=(const Moments& other);
  Statistics statistics() const;
  /// The double for which `least` or `greatest` stands.
  static double from_ordered(std::int64_t key);
};

struct Quantile {
  double value;
  /// How far its rank may be off, as a share of the count. Where it comes from the subsample, this is four
  /// standard deviations.
  double rank_error;
};

/// All that a report says of one column.
struct ColumnStatistics {
  Statistics plain;
  std::vector<Quantile> quantiles;
  Bins bins;
};

/// How finely to summarise. Summaries that are to be added up need the same options.
struct SummaryOptions {
  int bins = 32;                 ///< the most that will be asked for
  std::int64_t subsample = 0;    ///< its capacity; 0 picks one
  std::int64_t samples = 0;      ///< of all batches together, if that is known: it saves time
  bool may_keep_values = false;  ///< in place of all else, if there are few of those samples

  std::int64_t subsample_capacity(std::size_t columns) const {
    return subsample > 0 ? subsample : Subsample::capacity_for(columns);
  }
  bool keeps_values(std::size_t columns) const {
    // Up to here a column's values take less memory than its counts would.
    constexpr std::int64_t few = 8192;
    return may_keep_values && (samples <= subsample_capacity(columns) || (subsample == 0 && samples <= few));
  }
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

  std::vector<EvenCounts> even_counts = {};  ///< as `states`
  Subsample subsample = {};
  /// If the options keep the values, they stand for `states`, the counts and the subsample, which are empty.
  KeptValues kept = {};

  Summary& operator+=(const Summary& other);
  /// Unlike `states`, it serves a summary that keeps its values too.
  Statistics statistics(std::size_t column) const { return describe(column, {}, 0).plain; }
  /// The least value of a state that has this share of the samples at or below it; NaN if there are no
  /// samples. docs/reference/reports.md says how close it is. Throws InputError unless the share is 0 to 1.
  double quantile(std::size_t state, double share) const { return estimate_quantile(state, share).value; }
  Quantile estimate_quantile(std::size_t state, double share) const;
  /// So many bins of about equal width, from the least value to the greatest, with exact counts.
  Bins bins(std::size_t state, int count) const;

  /// The columns that it can describe. Of a sum over ranks, only the root is sure to have any.
  std::size_t columns() const { return states.empty() ? kept.columns : states.size(); }
  /// With these quantiles, and with no bins if `bin_count` is 0.
  ColumnStatistics describe(std::size_t column, std::span<const double> shares, int bin_count) const;

  /// For a message or a file. `unpack` throws std::logic_error if the bytes are cut short.
  std::string packed() const;
  static Summary unpack(std::string_view bytes);

  std::int64_t count_of(Status status) const { return status_counts[static_cast<std::size_t>(status)]; }
};

}  // namespace covey
