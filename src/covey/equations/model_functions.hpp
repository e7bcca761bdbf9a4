#pragma once

#include "covey/equations/graph.hpp"
#include "covey/models/trigger.hpp"

namespace covey::equations {

struct EventNodes {
  NodeId position;  ///< an argument: how many firings come before this one in its list
  NodeId time;      ///< of a scheduled event at that position; infinite beyond the last
  NodeIds after;    ///< each state
};

/// What a run calls of a model, as nodes of its graph. BankCode describes each.
struct ModelFunctions {
  NodeIds slopes, conditions, helpers;
  Watches watches;
  std::vector<EventNodes> events;
  NodeId reductions_from = no_node;

  // These are empty unless its switches are held.
  NodeIds modes;          ///< inputs
  NodeIds present_modes;  ///< what they should be
  NodeIds switch_times;   ///< the next and the previous
};

}  // namespace covey::equations
