#pragma once

#include "covey/base/space.hpp"
#include "covey/base/status.hpp"
#include "covey/ensemble/histogram.hpp"

namespace covey {

/// The histogram of the values whose samples enter the statistics.
template <class Real>
Histogram count_buckets(const Space& space, const Plane<Real>& values, const Plane<Status>& status);

}  // namespace covey
