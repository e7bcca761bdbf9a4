#pragma once

#include "covey/detail/equations/parts.hpp"

namespace covey::equations {

/// A model as its builder has it, once its parameters are numbered.
struct Draft {
  Graph& graph;
  ModelFunctions& model;
  NodeIds& starts;
  Layout& layout;

  /// Replaces nodes in all that the model computes during a run. Only `with_times` reaches the times of
  /// events and of reductions.
  void substitute(const std::map<NodeId, NodeId>& replacements, bool with_times) const;
  /// One of the parameters that only the kernels set.
  NodeId input(SettlingRow row) const;
  NodeId is_in(Rehearsal rehearsal) const;
};

/// The next pause of a sample; see SteadyHelper.
struct PauseNodes {
  NodeId time, period, adds;
  int cycle_events;
};

/// Gives a model what its steady stop, its steady start and its pauses need.
class SteadyBuilder {
 public:
  /// Lowers their expressions, which may bring further parameters.
  SteadyBuilder(const std::vector<StopText>& stops, const ModelExtras& extras, Scope& scope, Graph& graph);

  /// Has the model take the start's other values on its way there.
  void use_other_values(const Draft& draft) const;
  /// Comes last.
  void finish(const Draft& draft, const std::optional<PauseNodes>& pauses) const;

 private:
  void keep_rehearsals_apart(const Draft& draft) const;

  const std::optional<SteadyStartText>& start_;
  int stop_ = 0;
  NodeId stop_period_, start_period_;
  std::map<std::string, NodeId> other_values_;
};

}  // namespace covey::equations
