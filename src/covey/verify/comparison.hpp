#pragma once

#include "covey/ensemble/host_samples.hpp"
#include "covey/steppers/solver.hpp"
#include "covey/verify/verdict.hpp"

namespace covey {

template <class Real>
struct Comparison {
  const HostSamples<Real>& inputs;  ///< generated afresh, not what the run left
  const HostSamples<Real>& results;
  Solver method;
  double tolerance_factor = 1;
};

}  // namespace covey
