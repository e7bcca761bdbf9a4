#pragma once

#include "covey/detail/equations/graph.hpp"

namespace covey::equations {

/// The states of a separable model, in two halves such as positions and velocities. The derivatives of each
/// half use only states of the other, and those that never change.
struct Halves {
  /// By state; empty if the model is not separable. The kicked half has the costlier derivatives.
  std::vector<bool> is_kicked;
  int first_misfit = 0;  ///< if not, the state whose derivative rules it out
};

Halves halves_of(const Graph& graph, const NodeIds& derivatives);

}  // namespace covey::equations
