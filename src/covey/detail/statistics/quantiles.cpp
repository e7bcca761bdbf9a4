// Quantiles and bins, from the three things that a Summary keeps of a column's shape. Logarithmic buckets
// resolve wide data, even cells resolve narrow data, and the subsample resolves what crowds into one of each.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/text.hpp"
#include "covey/detail/statistics/exact_column.hpp"

namespace covey {
namespace {

/// The values between two edges, which have the places after `before` and up to `through` in rising order.
struct Bracket {
  double low, high;
  std::int64_t before, through;

  /// Those of the values that it holds. A value on an edge lies in the bracket further from zero.
  std::vector<double> part_of(const std::vector<double>& values) const {
    const double first = low < 0 ? std::nextafter(low, HUGE_VAL) : low;
    const double last = high < 0 ? high : std::nextafter(high, -HUGE_VAL);
    std::vector<double> held;
    for (const double value : values) {
      // This is one branch, which is rarely taken. Two comparisons would each be hard to predict.
      if ((static_cast<int>(value >= first) & static_cast<int>(value <= last)) != 0) held.push_back(value);
    }
    return held;
  }

  Bracket operator&(const Bracket& other) const {
    return {std::max(low, other.low), std::min(high, other.high), std::max(before, other.before),
            std::min(through, other.through)};
  }
};

Bracket bracket_in(const Histogram& histogram, std::int64_t place) {
  auto bucket = histogram.counts.begin();
  std::int64_t before = 0;
  for (; before + bucket->second < place; ++bucket) before += bucket->second;
  return {Histogram::value_in(bucket->first, 0), Histogram::value_in(bucket->first, 1), before,
          before + bucket->second};
}

Bracket bracket_in(const EvenCounts& even, std::int64_t place) {
  auto cell = even.cells.begin();
  std::int64_t before = 0;
  for (; before + cell->count < place; ++cell) before += cell->count;
  return {even.start_of(cell->number), even.start_of(cell->number + 1), before, before + cell->count};
}

// These two are false after a checkpoint of format 1, which has neither.
bool has_even_counts(const Summary& summary, std::size_t state) {
  return state < summary.even_counts.size() &&
         summary.even_counts[state].total() == summary.states[state].count;
}

bool has_subsample(const Summary& summary, std::size_t state) {
  return state < summary.subsample.columns.size() &&
         summary.subsample.seen == std::reduce(summary.status_counts.begin(), summary.status_counts.end());
}

/// The value a share `along` of the way through a random part of a bracket's values, with its error as a
/// share of the bracket.
Quantile read_off(std::vector<double> values, double along) {
  const auto size = static_cast<double>(values.size());
  const auto at = [&](double share) {
    const auto nth = values.begin() + static_cast<std::ptrdiff_t>(std::clamp(share * size, 0.0, size - 1));
    std::ranges::nth_element(values, nth);
    return *nth;
  };
  const double error = 4 * std::sqrt(along * (1 - along) / size) + 1 / size;
  const bool is_in_a_tie = at(along - error) == at(along + error);
  return {at(along) + 0.0,
          is_in_a_tie ? 0 : std::min(error, 1.0)};  // the sum makes -0 into 0, whichever came first
}

ColumnStatistics describe_kept(const Summary& summary, std::size_t column, std::span<const double> shares,
                               int bin_count) {
  if (column >= summary.kept.columns)
    throw std::out_of_range("the summary has no column " + std::to_string(column));
  return describe_values(summary.kept.column(column), shares, bin_count);
}

}  // namespace

Quantile Summary::estimate_quantile(std::size_t state, double share) const {
  if (!(share >= 0 && share <= 1))
    throw InputError("a quantile's share is 0 to 1, not " + number_text(share));
  if (states.empty()) return describe_kept(*this, state, {&share, 1}, 0).quantiles[0];
  const Moments& moments = states.at(state);
  if (moments.count == 0) return {NAN, 0};
  const double least = Moments::from_ordered(moments.least);
  const double greatest = Moments::from_ordered(moments.greatest);
  const auto total = static_cast<double>(moments.count);
  const auto place = static_cast<std::int64_t>(std::ceil(share * total));
  if (place <= 1 || least == greatest) return {least, 0};
  if (place >= moments.count) return {greatest, 0};

  Bracket bracket = bracket_in(histograms.at(state), place);
  if (bracket.low == bracket.high) return {bracket.low, 0};
  if (has_even_counts(*this, state)) bracket = bracket & bracket_in(even_counts[state], place);
  const auto held = static_cast<double>(bracket.through - bracket.before);
  const double along = (static_cast<double>(place - bracket.before) - 0.5) / held;

  std::vector<double> inside;
  constexpr double fine_enough = 0.001;
  if (has_subsample(*this, state) && (subsample.level == 0 || held > fine_enough * total))
    inside = bracket.part_of(subsample.columns[state]);
  // Among fewer, a straight line through the bracket is the better guess.
  constexpr std::size_t fewest_kept = 16;
  const bool has_all = static_cast<double>(inside.size()) == held;
  if (has_all || inside.size() >= fewest_kept) {
    const Quantile read = read_off(std::move(inside), along);
    return {read.value, has_all ? 0 : read.rank_error * held / total};
  }
  return {std::lerp(std::max(bracket.low, least), std::min(bracket.high, greatest), along), held / total};
}

Bins Summary::bins(std::size_t state, int count) const {
  if (states.empty()) return describe_kept(*this, state, {}, count).bins;
  const Moments& moments = states.at(state);
  if (moments.count == 0) return {};
  const double least = Moments::from_ordered(moments.least);
  const double greatest = Moments::from_ordered(moments.greatest);
  if (has_subsample(*this, state) && subsample.level == 0)
    return exact_bins(subsample.columns[state], count, least, greatest);
  return has_even_counts(*this, state) ? even_counts[state].bins(count, least, greatest)
                                       : histograms.at(state).bins(count, least, greatest);
}

ColumnStatistics Summary::describe(std::size_t column, std::span<const double> shares, int bin_count) const {
  if (states.empty()) return describe_kept(*this, column, shares, bin_count);
  ColumnStatistics all{states.at(column).statistics(), {}, bin_count > 0 ? bins(column, bin_count) : Bins{}};
  for (const double share : shares) all.quantiles.push_back(estimate_quantile(column, share));
  return all;
}

}  // namespace covey
