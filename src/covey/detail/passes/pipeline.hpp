#pragma once

#include "covey/detail/equations/model_functions.hpp"
#include "covey/detail/methods/methods.hpp"

namespace covey::passes {

/// Runs the passes that fit a typed model to a method, on any machine. `reduced` are the helpers that have
/// reductions.
void fit_to_method(equations::Graph& graph, equations::ModelFunctions& model, const std::vector<int>& reduced,
                   Scheme scheme, bool float32);

}  // namespace covey::passes
