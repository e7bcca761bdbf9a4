#pragma once

#include "covey/detail/base/space.hpp"
#include "covey/detail/base/status.hpp"
#include "covey/detail/statistics/even_counts.hpp"

namespace covey {

/// The values that a thread collects at a time.
inline constexpr int counted_row = on_cpu ? 256 : 1;

/// One value of every sample, and which samples enter its statistics.
template <class Real>
struct Counted {
  const Real* values;
  const Status* status;  ///< null for a saved state, which is NaN where it does not count

  KOKKOS_FUNCTION bool counts(int i) const {
    // A sensitivity may overflow in a sample that ends well.
    return (status == nullptr || enters_statistics(status[i])) && Kokkos::isfinite(values[i]);
  }

  /// Writes the bits of those values from `begin` to `end` that count, and returns their number. Mostly all
  /// do, which a CPU finds out by vectors.
  KOKKOS_FORCEINLINE_FUNCTION int collect(int begin, int end, std::uint64_t* bits) const {
    std::uint64_t top_exponents = 0;
    for (int i = begin; i < end; ++i) {
      bits[i - begin] = Kokkos::bit_cast<std::uint64_t>(double{values[i]});
      top_exponents |= (bits[i - begin] << 1U >> 53U) + 1;
    }
    std::uint8_t failures = 0;
    if (status != nullptr) {
      for (int i = begin; i < end; ++i) failures |= enters_statistics(status[i]) ? 0 : 1;
    }
    if (top_exponents < 0x800 && failures == 0) return end - begin;
    int count = 0;
    for (int i = begin; i < end; ++i) {
      bits[count] = bits[i - begin];
      count += counts(i) ? 1 : 0;
    }
    return count;
  }
};

/// The extremes of the values that count.
struct ValueRange {
  double least, greatest;
  std::uint64_t least_magnitude;  ///< the bits of the smallest that is not zero; 0 if all are
};

/// The second pass of a summary, which counts the values in logarithmic buckets and in even cells.
template <class Real>
std::pair<Histogram, EvenCounts> count_buckets(const Space& space, const Counted<Real>& counted, int size,
                                               const ValueRange& range, std::int64_t cells);

}  // namespace covey
