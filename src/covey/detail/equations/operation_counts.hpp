#pragma once

#include "covey/detail/equations/equations.hpp"

namespace covey::equations {

/// The multiplies, adds and FMAs in one evaluation of the right sides.
int derivative_instructions(const Equations& model);
/// How many of those instructions are plain additions or subtractions.
int derivative_additions(const Equations& model);

}  // namespace covey::equations
