#pragma once

// Checks against the exact solution, with a tolerance that follows from the method's own. They share no code
// with the kernels.

#include <array>

#include "covey/detail/verify/comparison.hpp"

namespace covey {

using OrbitState = std::array<double, 6>;

/// A bound orbit's position and velocity after a time, by Kepler's equation. NaN if it is not bound.
OrbitState orbit_after(const OrbitState& start, double mu, double time);

/// These check the status, the time and the state of the samples at positions `begin..end`.
template <class Real>
Verdict verify_orbits(const Comparison<Real>& comparison, std::size_t begin, std::size_t end);

template <class Real>
Verdict verify_adaptive_oscillators(const Comparison<Real>& comparison, std::size_t begin, std::size_t end);

}  // namespace covey
