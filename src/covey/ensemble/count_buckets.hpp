#pragma once

#include "covey/base/space.hpp"
#include "covey/base/status.hpp"
#include "covey/ensemble/even_counts.hpp"

namespace covey {

/// One value of every sample, and which samples enter its statistics.
template <class Real>
struct Counted {
  const Real* values;
  const Status* status;  ///< null for a saved state, which is NaN where it does not count

  KOKKOS_FUNCTION bool counts(int i) const {
    // A sensitivity may overflow in a sample that ends well.
    return (status == nullptr || enters_statistics(status[i])) && Kokkos::isfinite(values[i]);
  }
  KOKKOS_FUNCTION std::uint64_t bits(int i) const {
    return Kokkos::bit_cast<std::uint64_t>(double{values[i]});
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
