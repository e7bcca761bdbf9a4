#pragma once

#include <set>

#include "covey/detail/equations/model_functions.hpp"
#include "covey/detail/passes/step_values.hpp"

namespace covey::passes {

/// A value that a step must not take past some place unseen.
struct Hazard {
  enum class Kind : std::uint8_t {
    pole,      ///< a factor of a denominator, or the distance to the edge of a domain
    dip,       ///< a factor of a denominator, which must not come far closer to zero than it is at both ends
    corner,    ///< the difference between two branches
    front,     ///< the argument of a function that is flat except near zero
    exponent,  ///< it must not rise far above both ends
    cliff,     ///< an exponent, which must not fall far at once from where it matters
    peak,      ///< the size of a power, which must not rise far above both ends
    tooth,     ///< the argument of `floor`
    edge       ///< the argument of a root or the base of a power in a right side, which may come to rest at 0
  };

  Kind kind;
  NodeId value;
  /// If this changes its sign together with a pole's value, the two cancel.
  NodeId numerator = no_node;
  NodeId root = no_node;     ///< the operation that has an edge
  NodeId is_used = no_node;  ///< whether a right side takes that root, and has no value beyond its edge

  auto operator<=>(const Hazard&) const = default;
};

/// Whether a root or a power has no value for a negative base, and is 0 at 0.
Traced has_edge(Graph& graph, NodeId root);

/// Those of the right sides, the conditions and the `reduced` helpers. It may add their values to the graph.
std::set<Hazard> hazards_of(Graph& graph, equations::Variations& variations,
                            const equations::ModelFunctions& model, const std::vector<int>& reduced);

}  // namespace covey::passes
