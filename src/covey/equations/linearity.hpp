#pragma once

#include "covey/equations/equations.hpp"

namespace covey::equations {

/// Why the equations are not y' = A y with an A of parameters alone; empty if they are.
std::string objection_to_linear(const Equations& model);

/// The states whose rate is a sum of states times parameters, and of terms without a state. Those that a
/// condition reads are left out, since a trace of them can decide it.
std::vector<int> linear_states(const Equations& model);

/// Those whose right side is 0.
std::vector<int> still_states(const Equations& model);

}  // namespace covey::equations
