#include "covey/detail/statistics/count_buckets.hpp"

#include <bit>
#include <vector>

#include "covey/detail/base/transfer.hpp"

namespace covey {
namespace {

/// A row has a slot for each even cell, then one for zero, and then a positive and a negative one for each
/// level from `lowest_level`. On a CPU each thread counts in a row of its own; a GPU has a few rows, and
/// atomics.
template <class Real>
struct Count {
  Counted<Real> samples;
  int size;
  int samples_per_item;
  int exponent;
  std::int64_t first_cell;
  int cells;
  int lowest_level;
  int row_length;
  int row_count;
  std::uint32_t* rows;

  KOKKOS_FUNCTION void operator()(int item) const {
    const Count self = *this;  // or each store to the row would have the members loaded again
    std::uint32_t* row = rows + std::int64_t{item % row_count} * row_length;
    const int end = Kokkos::min((item + 1) * samples_per_item, size);
    for (int first = item * samples_per_item; first < end; first += counted_row) {
      std::uint64_t bits[counted_row];
      const int count = self.samples.collect(first, Kokkos::min(first + counted_row, end), bits);
      // The slots are worked out by vectors, and only the counting goes one by one.
      std::int64_t buckets[counted_row];
      std::int64_t even_cells[counted_row];
      for (int j = 0; j < count; ++j) {
        buckets[j] = self.bucket_of(Histogram::level_of_normal(bits[j] << 1U >> 1U), bits[j]);
        even_cells[j] = EvenCounts::cell_of(bits[j], self.exponent) - self.first_cell;
      }
      for (int j = 0; j < count; ++j) {
        if (bits[j] << 1U >> 53U == 0) [[unlikely]] {
          const int level = Histogram::level_of(bits[j] << 1U >> 1U);
          buckets[j] = level == 0 ? self.cells : self.bucket_of(level, bits[j]);
        }
        add_one(row + buckets[j]);
        add_one(row + even_cells[j]);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t bucket_of(std::int64_t level, std::uint64_t bits) const {
    return cells + 1 + 2 * (level - lowest_level) + static_cast<std::int64_t>(bits >> 63U);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add_one(std::uint32_t* slot) {
    if constexpr (on_cpu) {
      ++*slot;
    } else {
      Kokkos::atomic_inc(slot);
    }
  }
};

}  // namespace

template <class Real>
std::pair<Histogram, EvenCounts> count_buckets(const Space& space, const Counted<Real>& counted, int size,
                                               const ValueRange& range, std::int64_t cells) {
  EvenCounts even{cells, EvenCounts::exponent_for(range.least, range.greatest, cells), {}};
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  const std::int64_t first_cell = EvenCounts::cell_of(bits(range.least), even.exponent);
  const auto used_cells =
      static_cast<int>(EvenCounts::cell_of(bits(range.greatest), even.exponent) - first_cell + 1);
  const int lowest = Histogram::level_of(range.least_magnitude);
  const int highest = Histogram::level_of(bits(std::max(std::abs(range.least), std::abs(range.greatest))));

  const int slots = used_cells + 3 + 2 * (highest - lowest);
  const int samples_per_item = on_cpu ? std::max(divide_up(size, space.concurrency()), slots) : 1;
  const int items = divide_up(size, samples_per_item);
  const int row_count = on_cpu ? items : std::clamp(size / slots / 16, 1, 16);
  const Plane<std::uint32_t> rows(Kokkos::view_alloc(space, "covey::summary::buckets"),
                                  std::size_t(slots) * row_count);
  Kokkos::parallel_for("covey::summary::count", Kokkos::RangePolicy<Space, int>(space, 0, items),
                       Count<Real>{counted, size, samples_per_item, even.exponent, first_cell, used_cells,
                                   lowest, slots, row_count, rows.data()});

  std::vector<std::uint32_t> counts;
  download(space, rows, counts);
  Histogram histogram;
  for (int slot = 0; slot < slots; ++slot) {
    std::int64_t count = 0;
    for (std::size_t cell = slot; cell < counts.size(); cell += slots) count += counts[cell];
    if (count == 0) continue;
    if (const int bucket = slot - used_cells; bucket < 0) {
      even.cells.push_back({first_cell + slot, count});
    } else {
      const int level = bucket == 0 ? 0 : lowest + (bucket - 1) / 2;
      histogram.counts[bucket % 2 == 0 ? -level : level] = count;
    }
  }
  return {std::move(histogram), std::move(even)};
}

template std::pair<Histogram, EvenCounts> count_buckets(const Space&, const Counted<double>&, int,
                                                        const ValueRange&, std::int64_t);
template std::pair<Histogram, EvenCounts> count_buckets(const Space&, const Counted<float>&, int,
                                                        const ValueRange&, std::int64_t);

}  // namespace covey
