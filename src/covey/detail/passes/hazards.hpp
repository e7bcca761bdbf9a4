#pragma once

#include "covey/detail/equations/model_functions.hpp"

namespace covey::passes {

/// Gives the model its `safe_share`, unless it has no hazard. `reduced` are the helpers that have reductions.
///
/// An error estimate sees only the points at which a step evaluates the model, and assumes that it is smooth
/// between them. A hazard is a place where that may fail: a pole, a corner, a narrow peak or front, or in
/// a condition a jump or the edge of a domain. The function looks at the arguments of those operations at the
/// ends of a step and within it. It gives 1 if the step stays clear of them, and else the share of it to try.
/// The share is negated for a step that leaves the domain of a root in a right side, which no step may do.
/// Within the tolerance beyond that edge the root is 0, so that a state can come to rest there.
void guard_hazards(equations::Graph& graph, equations::ModelFunctions& model,
                   const std::vector<int>& reduced);

}  // namespace covey::passes
