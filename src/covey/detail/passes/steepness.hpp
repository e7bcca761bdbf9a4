#pragma once

#include "covey/detail/passes/traced.hpp"

namespace covey::passes {

/// A function's derivative by one of its arguments, from autodiff/rules.hpp.
Traced steepness_of(Graph& graph, NodeId call, int argument);

/// Whether that is finite at every finite argument, so that a product with it needs no guard.
bool has_bounded_steepness(const Node& call);

/// Where `if`, `min` or `max` gives `yes`, and what it gives elsewhere.
struct Branches {
  Traced where;
  NodeId yes, no;
};

bool is_branch(const Node& node);
Branches branches_of(Graph& graph, const Node& node);

}  // namespace covey::passes
