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
    return status != nullptr ? enters_statistics(status[i]) : !Kokkos::isnan(values[i]);
  }
};

template <class Real>
Histogram count_buckets(const Space& space, const Counted<Real>& counted, int size);

}  // namespace covey
