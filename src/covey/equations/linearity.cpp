#include "covey/equations/linearity.hpp"

#include <fmt/format.h>

namespace covey::equations {
namespace {

/// `is_linear` has the answer for the nodes before this one.
bool is_linear_node(const Graph& graph, const Node& node, const std::vector<bool>& is_linear) {
  if (node.kind == Node::Kind::state) return true;
  if (node.kind == Node::Kind::constant) return node.value == 0;
  const auto [a, b, c] = node.operand_slots;
  const auto scales = [&](NodeId factor, NodeId other) { return !graph[factor].moves && is_linear[other]; };
  if (node.is("negative")) return is_linear[a];
  if (node.is("+") || node.is("-")) return is_linear[a] && is_linear[b];
  if (node.is("*")) return scales(a, b) || scales(b, a);
  if (node.is("/")) return scales(b, a);
  if (node.is("fma")) return (scales(a, b) || scales(b, a)) && is_linear[c];
  return node.is("if") && scales(a, b) && is_linear[c];
}

}  // namespace

std::string objection_to_linear(const Equations& model) {
  const Graph& graph = model.graph();
  std::vector<bool> is_linear;
  is_linear.reserve(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id)
    is_linear.push_back(is_linear_node(graph, graph[id], is_linear));
  for (std::size_t k = 0; k < model.slopes().size(); ++k) {
    if (is_linear[model.slopes()[k]]) continue;
    return fmt::format("{}' is not linear: each of its terms must be one state times parameters, without t",
                       model.layout().states[k]);
  }
  return "";
}

std::vector<int> linear_states(const Equations& model) {
  const Graph& graph = model.graph();
  std::vector<bool> has_state(graph.size());
  std::vector<bool> is_linear(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    has_state[id] = graph[id].kind == Node::Kind::state ||
                    std::ranges::any_of(graph[id].operands(), [&](NodeId each) { return has_state[each]; });
    is_linear[id] = !has_state[id] || is_linear_node(graph, graph[id], is_linear);
  }
  std::vector<bool> is_watched(model.slopes().size());
  for (const NodeId id : needed_for(graph, model.functions(true).conditions, Reach::moving_nodes)) {
    if (graph[id].kind == Node::Kind::state) is_watched[graph[id].index] = true;
  }
  std::vector<int> states;
  for (int k = 0; k < std::ssize(model.slopes()); ++k) {
    if (is_linear[model.slopes()[k]] && !is_watched[k]) states.push_back(k);
  }
  return states;
}

std::vector<int> still_states(const Equations& model) {
  std::vector<int> states;
  for (int k = 0; k < std::ssize(model.slopes()); ++k) {
    const Node& slope = model.graph()[model.slopes()[k]];
    if (slope.is_constant() && slope.value == 0) states.push_back(k);
  }
  return states;
}

}  // namespace covey::equations
