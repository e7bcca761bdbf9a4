#pragma once

#include "covey/detail/equations/graph.hpp"
#include "covey/detail/models/trigger.hpp"

namespace covey::equations {

/// How a value changes along one step.
struct Variation {
  bool is_still = true;
  Form form = Form::straight;
  bool uses_states = false;  ///< of those that change
};

/// The variation of each node of a graph, which may go on growing. A state whose right side is 0 is still,
/// and so is a mode.
class Variations {
 public:
  Variations(const Graph& graph, NodeIds derivatives) : graph_(graph), derivatives_(std::move(derivatives)) {}

  Variation operator[](NodeId id);

 private:
  Variation variation_of(const Node& node) const;
  Form form_of(const Node& node) const;

  const Graph& graph_;
  NodeIds derivatives_;
  std::vector<Variation> known_;
};

}  // namespace covey::equations
