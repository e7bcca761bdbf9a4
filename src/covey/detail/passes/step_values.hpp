#pragma once

#include "covey/detail/equations/variations.hpp"
#include "covey/detail/passes/traced.hpp"

namespace covey::passes {

/// What is known of an expression's value along one step.
struct StepValue {
  Traced start, end;
  /// Two values from within the step. Each is the one at its middle, except that a square or an `abs` whose
  /// argument passes zero is 0, and a sine or cosine that passes 1 or -1, respectively, has that value. So
  /// they show a peak however narrow it is. Unlike intervals, they overstate nothing in a step that has no
  /// such turn.
  std::array<Traced, 2> inner;
  Traced noise;  ///< how much of the value the tolerances leave open
};

/// Evaluates nodes at the points that Function::safe_share is given.
class StepValues {
 public:
  /// `probes` are as ModelFunctions has them.
  StepValues(Graph& graph, equations::Variations& variations, NodeIds probes)
      : graph_(graph), variations_(variations), probes_(std::move(probes)) {}

  /// Has to come first, with all the nodes that will be asked for.
  void evaluate(const NodeIds& nodes);
  StepValue operator[](NodeId id) const;

 private:
  struct Images {
    NodeId end = 0, nudged = 0;
    std::array<NodeId, 2> inner = {};
  };

  Images of_input(const Node& node) const;
  Images of_operation(const Node& node);
  /// The operands of a node for one of its inner values.
  std::array<NodeId, 3> inner_operands(const Node& node, int which);
  Traced nearest_to_zero(NodeId id, int which) const;
  Traced nearest_to_crest(NodeId angle, double crest, int which) const;

  Graph& graph_;
  equations::Variations& variations_;
  NodeIds probes_;
  std::vector<Images> images_;
};

/// The value without its sign, and without the factors and divisors that stay the same during a step.
NodeId unscaled(const Graph& graph, equations::Variations& variations, NodeId id);

/// Whether it multiplies a value by itself, apart from factors that stay the same during a step.
bool is_square(const Graph& graph, equations::Variations& variations, const Node& node);

/// Whether the two lie on different sides of zero.
Traced changes_sign(const Traced& a, const Traced& b);

}  // namespace covey::passes
