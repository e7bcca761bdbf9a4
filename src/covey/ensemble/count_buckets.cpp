#include "covey/ensemble/count_buckets.hpp"

#include <vector>

#include "covey/base/transfer.hpp"

namespace covey {
namespace {

using Levels = Kokkos::MinMax<int>::value_type;

template <class Real>
struct Leveled : Counted<Real> {
  KOKKOS_FUNCTION std::uint64_t bits(int i) const {
    return Kokkos::bit_cast<std::uint64_t>(double{this->values[i]});
  }
  KOKKOS_FUNCTION int level(int i) const { return Histogram::level_of(bits(i) << 1U >> 1U); }

  /// Finds the levels in use, zero apart.
  KOKKOS_FUNCTION void operator()(int i, Levels& levels) const {
    const int own = this->counts(i) ? level(i) : 0;
    levels.min_val = own == 0 ? levels.min_val : Kokkos::min(levels.min_val, own);
    levels.max_val = Kokkos::max(levels.max_val, own);
  }
};

/// A row has a slot for zero, and then a positive and a negative one for each level from `lowest`.
/// On a CPU each thread counts in a row of its own; a GPU has one row, and atomics.
template <class Real>
struct Count {
  Leveled<Real> samples;
  int size;
  int samples_per_item;
  int lowest;
  int row_length;
  Plane<std::uint32_t> rows;

  KOKKOS_FUNCTION void operator()(int item) const {
    std::uint32_t* row = rows.data() + (on_cpu ? std::int64_t{item} * row_length : 0);
    const int end = Kokkos::min((item + 1) * samples_per_item, size);
    for (int i = item * samples_per_item; i < end; ++i) {
      if (!samples.counts(i)) continue;
      const int level = samples.level(i);
      const int slot = level == 0 ? 0 : 1 + 2 * (level - lowest) + static_cast<int>(samples.bits(i) >> 63U);
      if constexpr (on_cpu) {
        ++row[slot];
      } else {
        Kokkos::atomic_inc(row + slot);
      }
    }
  }
};

}  // namespace

template <class Real>
Histogram count_buckets(const Space& space, const Counted<Real>& counted, int size) {
  if (size == 0) return {};
  const Leveled<Real> samples{counted};
  Levels levels;
  Kokkos::parallel_reduce("covey::summary::levels", Kokkos::RangePolicy<Space, int>(space, 0, size), samples,
                          Kokkos::MinMax<int>(levels));

  const int slots = levels.max_val > 0 ? 3 + 2 * (levels.max_val - levels.min_val) : 1;
  const int samples_per_item = on_cpu ? Kokkos::max(divide_up(size, space.concurrency()), slots) : 1;
  const int items = divide_up(size, samples_per_item);
  const Plane<std::uint32_t> rows(Kokkos::view_alloc(space, "covey::summary::buckets"),
                                  std::size_t(slots) * (on_cpu ? items : 1));
  Kokkos::parallel_for("covey::summary::count", Kokkos::RangePolicy<Space, int>(space, 0, items),
                       Count<Real>{samples, size, samples_per_item, levels.min_val, slots, rows});

  std::vector<std::uint32_t> counts;
  download(space, rows, counts);
  Histogram histogram;
  for (int slot = 0; slot < slots; ++slot) {
    std::int64_t count = 0;
    for (std::size_t cell = slot; cell < counts.size(); cell += slots) count += counts[cell];
    const int level = slot == 0 ? 0 : levels.min_val + (slot - 1) / 2;
    if (count > 0) histogram.counts[slot % 2 == 0 ? -level : level] = count;
  }
  return histogram;
}

template Histogram count_buckets(const Space&, const Counted<double>&, int);
template Histogram count_buckets(const Space&, const Counted<float>&, int);

}  // namespace covey
