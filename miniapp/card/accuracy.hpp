#pragma once

// Adaptive solvers take different steps, so they are compared at equal accuracy.

#include "card/contenders.hpp"

namespace covey::app {

using StatePlanes = std::vector<std::vector<double>>;

/// From Kepler's equation, or else from a run with tolerances 10,000 times as tight.
StatePlanes true_final_states(const VerifiedCase& verified);

/// The largest error in any state of any sample, against the case's `true_states`. NaN counts as infinite.
double largest_error(const VerifiedCase& verified, const StatePlanes& states);

Json accuracy_fields(const Solver& tolerances, double error);

/// Looks for the loosest multiple of the case's tolerances at which `error_at` is within twice covey's
/// error. The last call of `error_at` is with what it returns. Throws std::runtime_error if it finds none.
Solver matching_tolerances(const VerifiedCase& verified,
                           const std::function<double(const Solver&)>& error_at);

}  // namespace covey::app
