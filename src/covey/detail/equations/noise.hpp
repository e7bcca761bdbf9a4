#pragma once

#include <functional>

#include "covey/detail/equations/model_functions.hpp"

namespace covey::equations {

bool has_noise(const Graph& graph, const NodeIds& results);

/// Leaves the drift in the model's derivatives, and sets its noise. Returns the numbers of the processes, in
/// rising order. `refuse` must throw: it is given an operation that is not linear in the noise.
std::vector<int> split_noise(Graph& graph, ModelFunctions& model, const std::function<void(NodeId)>& refuse);

}  // namespace covey::equations
