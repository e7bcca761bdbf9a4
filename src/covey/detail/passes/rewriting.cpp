#include "covey/detail/passes/rewriting.hpp"

#include <algorithm>

#include "covey/detail/passes/traced.hpp"

namespace covey::passes {

void rewrite_functions(Graph& graph, equations::ModelFunctions& model, Reach reach,
                       const std::function<NodeId(NodeId, NodeId)>& replace) {
  std::vector<NodeId*> results;
  const auto add = [&](NodeIds& group) {
    std::ranges::transform(group, std::back_inserter(results), [](NodeId& id) { return &id; });
  };
  for (NodeIds* group : {&model.derivatives, &model.conditions, &model.helpers, &model.present_modes})
    add(*group);
  for (equations::EventNodes& event : model.events) add(event.after);
  std::ranges::transform(model.noise, std::back_inserter(results), [](auto& term) { return &term.factor; });
  for (NodeId& start : model.starts) {
    if (start != no_node) results.push_back(&start);
  }
  NodeIds roots;
  std::ranges::transform(results, std::back_inserter(roots), [](const NodeId* id) { return *id; });

  NodeIds images(graph.size());
  for (const NodeId id : needed_for(graph, roots, reach)) {
    const Node node = graph[id];
    images[id] = id;
    if (node.operation == nullptr || (!node.moves && reach == Reach::moving_nodes)) continue;
    const auto [a, b, c] = node.operand_slots;
    images[id] = replace(id, graph.exact(*node.operation, {images[a], images[b], images[c]}));
  }
  for (NodeId* result : results) *result = images[*result];
}

}  // namespace covey::passes
