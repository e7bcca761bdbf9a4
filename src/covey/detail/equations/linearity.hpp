#pragma once

#include "covey/detail/equations/equations.hpp"

namespace covey::equations {

/// Why the equations are not y' = A y with an A of parameters alone; empty if they are.
std::string objection_to_linear(const Equations& model);

/// The states whose rate is a sum of states times parameters, and of terms without a state. Those whose
/// traces matter are left out: a condition reads them, or an output or an event can magnify them.
std::vector<int> linear_states(const Equations& model);

/// The states whose right side is 0.
std::vector<int> still_states(const Equations& model);

}  // namespace covey::equations
