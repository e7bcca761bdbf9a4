#pragma once

#include "covey/ensemble/host_samples.hpp"
#include "covey/steppers/rk4.hpp"
#include "verify/verdict.hpp"

namespace covey::app {

template <class Real>
struct Comparison {
  const HostSamples<Real>& inputs;  ///< generated afresh, not what the run left
  const HostSamples<Real>& results;
  FixedStep method;
  double tolerance_factor = 1;
};

/// Checks the count, status, time and state of the oscillators at positions `begin..end` against RK4's
/// one-step matrix, raised to each sample's count in long double. It shares no code with the kernels.
template <class Real>
Verdict verify_oscillators(const Comparison<Real>& comparison, std::size_t begin, std::size_t end);

}  // namespace covey::app
