#pragma once

#include <string>

#include "covey/detail/equations/equations.hpp"
#include "covey/detail/methods/methods.hpp"
#include "covey/detail/passes/traced.hpp"

namespace covey::passes {

/// A model as the passes see it, be it typed or recorded.
struct ModelGraph : equations::ModelFunctions {
  Graph graph;
  int parameters = 0;
  int stops = 0;
  bool can_stop = false;  ///< by an event too

  int directions = 0;
  int own_states = static_cast<int>(derivatives.size());
  /// With tangents: for each direction, how the time of each of `causes_of` shifts.
  std::vector<NodeIds> shifts_of_causes = {};
  /// With tangents: the shifts that an event is given.
  NodeIds shifts_of_event = {};
  /// With tangents: the rows after the helpers' values, as Features has them.
  NodeIds helper_tangents = {};

  int states() const { return static_cast<int>(derivatives.size()); }
  Features features() const {
    return {stops,
            static_cast<int>(conditions.size()),
            static_cast<int>(modes.size()),
            static_cast<int>(events.size()),
            static_cast<int>(helpers.size()),
            algebraic,
            processes,
            static_cast<int>(step_inputs.size()),
            static_cast<int>(condition_diffusion.size()),
            safe_share != no_node};
  }
  NodeId time() { return graph.input(Node::Kind::time); }
  NodeIds state_inputs() { return inputs_of(graph, Node::Kind::state, states()); }
  NodeIds parameter_inputs() { return inputs_of(graph, Node::Kind::parameter, parameters); }
};

/// Runs the passes that fit a model to its method, on any machine.
ModelGraph graph_of(const Equations& equations, Scheme scheme, bool float32);

/// The states after the event of this `number`, which is one from `first` to `end`.
Row after_event(ModelGraph& model, const Traced& number, int first, int end);

/// The conditions, the events' times, and the start of the reductions if there is one.
NodeIds causes_of(const ModelGraph& model);

/// Makes it the larger model that Tangents describes. The inputs are as Layout::sensitivity_inputs has them.
void add_tangents(ModelGraph& model, const std::vector<int>& inputs);

}  // namespace covey::passes
