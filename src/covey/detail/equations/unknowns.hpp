#pragma once

#include "covey/detail/base/text.hpp"
#include "covey/detail/equations/graph.hpp"

namespace covey::equations {

/// Which names the algebraic equations determine. No line defines them, so they are read as parameters first.
struct Unknowns {
  NodeIds parameters;        ///< one for each equation, which has it in it
  std::string objection;     ///< why there are none
  std::size_t equation = 0;  ///< to which that applies
  bool needs_given = false;  ///< whether the names with values had to be left out
};

/// They are the parameters that have a `guess`, and if those are too few, all that the equations use.
/// Where those are too many, the ones that are `given` a value are left out.
/// `names` are by a parameter's index.
Unknowns unknowns_of(const Graph& graph, const NodeIds& residuals, NodeIds guessed, NodeIds given,
                     const Names& names);

}  // namespace covey::equations
