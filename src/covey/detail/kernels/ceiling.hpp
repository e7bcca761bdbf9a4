#pragma once

#include "covey/detail/base/space.hpp"

namespace covey {

/// The lane-instructions a second of all threads, on independent chains in the widest registers that the
/// build uses: the best of several trials that together take about `seconds`. This share of the instructions
/// are additions, which some CPUs run beside their FMA units, and the rest are FMAs.
template <class Real>
double measure_instruction_rate(const Space& space, double seconds, double share_of_additions);

/// The bytes a second that a triad moves through arrays far larger than any cache: the best of several
/// trials. Processes that measure one memory together divide the arrays between them.
double measure_bandwidth(const Space& space, int processes = 1);

}  // namespace covey
