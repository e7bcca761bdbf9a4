#pragma once

#include "covey/equations/equations.hpp"

namespace covey::equations {

/// Why the equations are not y' = A y with an A of parameters alone; empty if they are.
std::string objection_to_linear(const Equations& model);

}  // namespace covey::equations
