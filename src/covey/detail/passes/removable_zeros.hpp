#pragma once

#include "covey/detail/equations/model_functions.hpp"

namespace covey::passes {

/// Gives a quotient such as x / (exp(x) - 1) or sin(x) / x its limit where both sides vanish.
///
/// One side must have a factor that is exp(u) - 1 or an odd function of u, and u must be a straight function
/// of a value that the other side uses too. While |u| is below the root of the precision's epsilon, and the
/// other side vanishes too, to an order that leaves a limit, the quotient is taken a little further on.
/// Anywhere else it keeps its bits.
void fill_removable_zeros(equations::Graph& graph, equations::ModelFunctions& model, bool float32);

}  // namespace covey::passes
