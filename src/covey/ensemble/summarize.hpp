#pragma once

#include "covey/ensemble/ensemble.hpp"
#include "covey/ensemble/summary.hpp"

namespace covey {

/// Counts, checksum and statistics of an ensemble that `method` has integrated.
template <class Real>
Summary summarize(const Space& space, const Ensemble<Real>& ensemble, const Solver& method);

}  // namespace covey
