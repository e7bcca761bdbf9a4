#pragma once

#include "covey/detail/ensemble/host_samples.hpp"
#include "covey/detail/methods/solver.hpp"
#include "covey/detail/verify/verdict.hpp"

namespace covey {

template <class Real>
struct Comparison {
  const HostSamples<Real>& inputs;  ///< generated afresh, not what the run left
  const HostSamples<Real>& results;
  Solver method;
  double tolerance_factor = 1;
};

}  // namespace covey
