#pragma once

#include "covey/base/space.hpp"

namespace covey {

/// The lane-FMAs a second of all threads, with a dozen independent accumulators of the widest registers
/// that the build uses: the best of several trials that together take about `seconds`.
template <class Real>
double measure_fma_rate(const Space& space, double seconds);

/// The bytes a second that a triad moves through arrays far larger than any cache: the best of several
/// trials. Processes that measure one memory together divide the arrays between them.
double measure_bandwidth(const Space& space, int processes = 1);

}  // namespace covey
