#pragma once

#include <cstdint>
#include <vector>

namespace covey {

/// The results of some samples, kept whole, from which quantiles are read where the counts are too coarse.
///
/// A hash of a sample's index gives it a level: 0 for half of all samples, 1 for a quarter, and so on. The
/// rows are those at or above the least level at which they fit. So they are the same however the samples
/// were dealt.
struct Subsample {
  std::int64_t capacity = 0;  ///< in rows; 0 until it has seen a batch
  int level = 0;
  std::int64_t seen = 0;  ///< the samples from which the rows were taken
  std::vector<std::uint8_t> row_levels;
  std::vector<std::vector<double>> columns;  ///< NaN where a sample does not enter the statistics

  /// Enough for any quantile to be within 0.4% in rank, unless that takes too much memory for so many
  /// columns.
  static std::int64_t capacity_for(std::size_t columns);

  /// A level from which to collect, which is at most that at which so many samples will end. The odds against
  /// that are over ten standard deviations.
  static int first_level(std::int64_t samples, std::int64_t capacity);

  Subsample& operator+=(const Subsample& other);
  /// Raises the level until the rows fit, and drops those below it.
  void thin();
};

}  // namespace covey
