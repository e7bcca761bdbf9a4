#pragma once

#include "covey/detail/equations/model_functions.hpp"
#include "covey/detail/methods/methods.hpp"

namespace covey::passes {

/// Under an increment method, replaces the right sides by the mean derivatives of a whole step, as functions
/// of the StepInputs. So tangents and both back ends need nothing of the method. It must suit the noise.
/// Throws InputError if a symplectic method cannot split the model.
void use_increments(equations::Graph& graph, equations::ModelFunctions& model, Scheme scheme,
                    const std::vector<int>& reduced);

}  // namespace covey::passes
