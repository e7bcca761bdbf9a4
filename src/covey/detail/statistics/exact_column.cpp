#include "covey/detail/statistics/exact_column.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace covey {
namespace {

/// An integer in the same order as the doubles.
std::uint64_t rank_key(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return bits ^ ((0 - (bits >> 63U)) | 1ULL << 63U);
}

/// The values at these places of the rising order, counted from 0. One pass counts the values in buckets, and
/// a second takes out only the buckets that hold a place, which is several times quicker than selecting among
/// all.
std::vector<double> order_statistics(std::span<const double> values, const std::vector<std::size_t>& places,
                                     double least, double greatest) {
  const int bucket_bits = std::clamp(static_cast<int>(std::bit_width(values.size())) - 3, 1, 12);
  const std::uint64_t first = rank_key(least);
  const int shift = std::max(static_cast<int>(std::bit_width(rank_key(greatest) - first)) - bucket_bits, 0);
  const auto bucket_of = [&](double value) { return (rank_key(value) - first) >> shift; };
  std::vector<std::size_t> ends(bucket_of(greatest) + 1);
  for (const double value : values) ++ends[bucket_of(value)];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());

  const auto bucket_at = [&](std::size_t place) {
    return std::ranges::upper_bound(ends, place) - ends.begin();
  };
  std::vector<std::vector<double>> taken(places.size());
  std::vector<std::vector<double>*> taker(ends.size());
  for (std::size_t k = 0; k < places.size(); ++k) taker[bucket_at(places[k])] = &taken[k];
  for (const double value : values) {
    if (std::vector<double>* list = taker[bucket_of(value)]) list->push_back(value);
  }
  std::vector<double> found;
  for (const std::size_t place : places) {
    std::vector<double>& list = *taker[bucket_at(place)];
    const auto nth = list.end() - static_cast<std::ptrdiff_t>(ends[bucket_at(place)] - place);
    std::ranges::nth_element(list, nth);
    found.push_back(*nth);
  }
  return found;
}

}  // namespace

Bins exact_bins(std::span<const double> values, int count, double least, double greatest) {
  Bins result{{least}, {}};
  for (int k = 1; k < count; ++k) {
    const double edge = std::lerp(least, greatest, static_cast<double>(k) / count);
    if (edge > result.edges.back() && edge < greatest) result.edges.push_back(edge);
  }
  const auto last = static_cast<int>(result.edges.size()) - 1;
  result.counts.resize(result.edges.size());
  result.edges.push_back(greatest);
  const double* edges = result.edges.data();
  const double bins_per_unit = (last + 1) / (greatest - least);
  for (const double value : values) {
    if (std::isnan(value)) continue;
    // The guess is nearly always right, so the edges are searched only where it is not.
    const double guess = (value - least) * bins_per_unit;
    auto bin = static_cast<std::ptrdiff_t>(guess < last ? guess : last);
    if (!(edges[bin] < value && value < edges[bin + 1])) {
      bin = (value < 0 ? std::lower_bound(edges + 1, edges + 1 + last, value)
                       : std::upper_bound(edges + 1, edges + 1 + last, value)) -
            (edges + 1);
    }
    ++result.counts[bin];
  }
  return result;
}

ColumnStatistics describe_values(std::span<const double> values, std::span<const double> shares,
                                 int bin_count) {
  ColumnStatistics column{Moments::of(values).statistics(), std::vector(shares.size(), Quantile{NAN, 0}), {}};
  if (values.empty()) return column;
  const double least = column.plain.min;
  const double greatest = column.plain.max;
  if (bin_count > 0) column.bins = exact_bins(values, bin_count, least, greatest);
  std::vector<std::size_t> places;
  for (const double share : shares) {
    const double place = std::ceil(share * static_cast<double>(values.size()));
    places.push_back(static_cast<std::size_t>(std::max(place, 1.0)) - 1);
  }
  const std::vector<double> found = least == greatest ? std::vector(places.size(), least)
                                                      : order_statistics(values, places, least, greatest);
  // The sum makes -0 into 0, whichever of the two came first.
  for (std::size_t k = 0; k < found.size(); ++k) column.quantiles[k].value = found[k] + 0.0;
  return column;
}

}  // namespace covey
