#pragma once

#include <functional>

#include "covey/detail/equations/model_functions.hpp"

namespace covey::passes {

/// Builds a model's functions again. `replace(old, copy)` is given each operation within `reach`, and its
/// copy on the new operands. It returns what takes its place.
void rewrite_functions(equations::Graph& graph, equations::ModelFunctions& model, equations::Reach reach,
                       const std::function<equations::NodeId(equations::NodeId, equations::NodeId)>& replace);

}  // namespace covey::passes
