#pragma once

#include "covey/ensemble/ensemble.hpp"
#include "covey/statistics/notables.hpp"

namespace covey {

template <class Real>
Notables find_notables(const Space& space, const Ensemble<Real>& ensemble);

}  // namespace covey
