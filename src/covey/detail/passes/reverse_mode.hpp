#pragma once

#include "covey/detail/passes/traced.hpp"

namespace covey::passes {

/// `sums` plus the gradient, by `inputs`, of the sum of `weights` times `results`. An input may be any node
/// at which `reach` ends.
Row pull_back(Graph& graph, const NodeIds& results, const Row& weights, const NodeIds& inputs,
              const Row& sums, Reach reach);

}  // namespace covey::passes
