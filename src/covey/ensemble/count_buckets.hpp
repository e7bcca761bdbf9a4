#pragma once

#include "covey/base/space.hpp"
#include "covey/base/status.hpp"
#include "covey/ensemble/histogram.hpp"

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
};

template <class Real>
Histogram count_buckets(const Space& space, const Counted<Real>& counted, int size);

}  // namespace covey
