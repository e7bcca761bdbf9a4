#pragma once

#include "covey/detail/statistics/summary.hpp"

namespace covey {

/// The statistics of finite values that are all at hand, as Summary::describe gives them.
ColumnStatistics describe_values(std::span<const double> values, std::span<const double> shares,
                                 int bin_count);

/// So many bins of equal width. NaN is left out.
Bins exact_bins(std::span<const double> values, int count, double least, double greatest);

}  // namespace covey
