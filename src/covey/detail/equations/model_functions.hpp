#pragma once

#include "covey/detail/equations/graph.hpp"
#include "covey/detail/models/trigger.hpp"

namespace covey::equations {

struct EventNodes {
  NodeId position;  ///< an argument: how many firings come before this one in its list
  NodeId time;      ///< of a scheduled event at that position; infinite beyond the last
  NodeIds after;    ///< each state
};

/// What a Wiener process adds to a state, as a factor on its increments.
struct NoiseTerm {
  int state;
  int process;  ///< its position among the model's
  NodeId factor;
};

/// What a run calls of a model, as nodes of its graph. models/functions.hpp describes each.
struct ModelFunctions {
  NodeIds derivatives, conditions, helpers;
  Watches watches;
  std::vector<EventNodes> events;
  NodeId reductions_from = no_node;
  /// For each state: its start from the parameters, or `no_node`. Only the passes fill it in.
  NodeIds starts;

  // These are empty unless its switches are held.
  NodeIds modes;          ///< inputs
  NodeIds present_modes;  ///< what they should be
  NodeIds switch_times;   ///< the next and the previous

  // These are empty unless its hazards are guarded.
  NodeIds probes;  ///< arguments: the time of each Probe, and then the states at each
  NodeId safe_share = no_node;

  int algebraic = 0;  ///< the last of the derivatives are the residuals of so many algebraic equations
  int processes = 0;
  std::vector<NoiseTerm> noise;  ///< the derivatives are without it
  // These are empty unless its derivatives are those of an increment method.
  NodeIds step_inputs, condition_diffusion, pace;

  /// The first of its constants, which the kernels write.
  const NodeIds& held_inputs() const { return step_inputs.empty() ? modes : step_inputs; }
};

}  // namespace covey::equations
