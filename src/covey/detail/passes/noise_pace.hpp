#pragma once

#include "covey/detail/equations/model_functions.hpp"
#include "covey/detail/passes/traced.hpp"

namespace covey::passes {

/// The PaceRows of a model whose derivatives are still its drifts, for a step of the length `h`.
NodeIds pace_of(Graph& graph, const equations::ModelFunctions& model, const Traced& h);

}  // namespace covey::passes
