#pragma once

#include "covey/detail/equations/model_functions.hpp"

namespace covey::passes {

/// The graph fuses each product with the sum that takes it, and so would compute a reaction's rate again for
/// each of its species. This computes a product that several sums take once, so that all get the same number.
void share_rates(equations::Graph& graph, equations::ModelFunctions& model);

}  // namespace covey::passes
