#pragma once

#include "covey/detail/verify/comparison.hpp"

namespace covey {

/// Checks the count, status, time and state of the oscillators at positions `begin..end` against RK4's
/// one-step matrix, raised to each sample's count in long double. It shares no code with the kernels.
template <class Real>
Verdict verify_oscillators(const Comparison<Real>& comparison, std::size_t begin, std::size_t end);

}  // namespace covey
