#pragma once

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/statistics/notables.hpp"

namespace covey {

template <class Real>
Notables find_notables(const Space& space, const Ensemble<Real>& ensemble);

}  // namespace covey
