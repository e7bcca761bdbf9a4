#pragma once

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/verify/verdict.hpp"

namespace covey {

/// The check of oscillator_reference.hpp in float64, on SIMD lanes or on the GPU. It can only clear a sample:
/// one that finished in the plain way and lies within half its tolerance. The other half covers its own
/// rounding. Every other sample gets a 1 in `doubts`, for that slower check. The verdict is of those that are
/// cleared.
template <class Real>
Verdict screen_oscillators(const Space& space, const Ensemble<Real>& inputs, const Ensemble<Real>& results,
                           const Solver& method, double tolerance_factor, const Plane<std::uint8_t>& doubts);

}  // namespace covey
