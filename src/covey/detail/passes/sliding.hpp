#pragma once

#include "covey/detail/equations/model_functions.hpp"

namespace covey::passes {

/// Lets the states slide along a held switch whose two sides both drive them toward it. The right sides are
/// then the mean of the two that stays on the switch, as Filippov defines it, until one side lets go.
///
/// A kernel asks for that by giving the mode a fraction such as `sliding_forward`, and the present modes keep
/// the fraction for as long as it holds. A switch that does not act on its own rate is left as it is.
void allow_sliding(equations::Graph& graph, equations::ModelFunctions& model, bool float32);

}  // namespace covey::passes
