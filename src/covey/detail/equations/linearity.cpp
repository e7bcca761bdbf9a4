#include "covey/detail/equations/linearity.hpp"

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

/// The values whose relative error matters however small they are: the arguments of logarithms and of steep
/// powers, and denominators, in the helpers; and the states after an event that changes them.
NodeIds magnified_values(const Graph& graph, const ModelFunctions& model) {
  NodeIds values;
  for (const NodeId id : needed_for(graph, model.helpers, Reach::moving_nodes)) {
    const Node& node = graph[id];
    const auto [a, b, unused] = node.operand_slots;
    const bool is_steep = node.is("pow") && !(graph[b].is_constant() && graph[b].value >= 0.5);
    if (is_steep || node.is_any_of({"log", "log2", "log10"})) values.push_back(a);
    if (node.is("/")) values.push_back(b);
  }
  for (const EventNodes& event : model.events)
    std::ranges::copy_if(event.after, std::back_inserter(values),
                         [&](NodeId id) { return graph[id].kind != Node::Kind::state; });
  return values;
}

/// Marks the states in these values, but for those that a constant is added to, which drowns their traces.
void mark_states_in(const Graph& graph, NodeIds left, std::vector<bool>& is_marked) {
  std::vector<bool> is_seen(graph.size());
  while (!left.empty()) {
    const NodeId id = left.back();
    left.pop_back();
    const Node& node = graph[id];
    if (!node.moves || is_seen[id]) continue;
    is_seen[id] = true;
    if (node.kind == Node::Kind::state) is_marked[node.index] = true;
    const auto is_still = [&](int operand) { return !graph[node.operand_slots.at(operand)].moves; };
    const bool adds_constant =
        node.is("fma") ? is_still(2) : node.is_any_of({"+", "-"}) && (is_still(0) || is_still(1));
    if (!adds_constant) std::ranges::copy(node.operands(), std::back_inserter(left));
  }
}

}  // namespace

std::string objection_to_linear(const Equations& model) {
  const Graph& graph = model.graph();
  std::vector<bool> is_linear;
  is_linear.reserve(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id)
    is_linear.push_back(is_linear_node(graph, graph[id], is_linear));
  for (std::size_t k = 0; k < model.derivatives().size(); ++k) {
    if (is_linear[model.derivatives()[k]]) continue;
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
  std::vector<bool> is_watched(model.derivatives().size());
  for (const NodeId id : needed_for(graph, model.functions(true).conditions, Reach::moving_nodes)) {
    if (graph[id].kind == Node::Kind::state) is_watched[graph[id].index] = true;
  }
  mark_states_in(graph, magnified_values(graph, model.functions(true)), is_watched);
  std::vector<int> states;
  for (int k = 0; k < std::ssize(model.derivatives()); ++k) {
    if (is_linear[model.derivatives()[k]] && !is_watched[k]) states.push_back(k);
  }
  return states;
}

std::vector<int> still_states(const Equations& model) {
  std::vector<int> states;
  for (int k = 0; k < std::ssize(model.derivatives()); ++k) {
    const Node& derivative = model.graph()[model.derivatives()[k]];
    if (derivative.is_constant() && derivative.value == 0) states.push_back(k);
  }
  return states;
}

}  // namespace covey::equations
