#pragma once

#include "covey/detail/passes/model_graph.hpp"

namespace covey::passes {

/// The model that AdjointInputs describes, for an interpolant of so many rows and these `parameters`.
ModelGraph adjoint_of(ModelGraph model, int dense_rows, const std::vector<int>& parameters);

}  // namespace covey::passes
