#include "covey/detail/equations/margins.hpp"

#include <cfloat>

namespace covey::equations {
namespace {

/// The margins of a boolean and of its denial.
struct Both {
  NodeId of_truth = no_node, of_denial = no_node;
};

/// A comparison with NaN is false whatever the distance says, so the boolean has the last word.
NodeId agreeing_with(Graph& graph, NodeId boolean, NodeId distance) {
  const NodeId zero = graph.constant(0);
  const NodeId raised = raised_at_zero(graph, distance, boolean);
  const NodeId is_above = graph.plain(">", raised, zero);
  const NodeId if_true = graph.plain("if", is_above, raised, graph.constant(1));
  const NodeId is_not_above = graph.plain("<=", raised, zero);
  const NodeId if_false = graph.plain("if", is_not_above, raised, graph.constant(-1));
  return graph.plain("if", boolean, if_true, if_false);
}

NodeId distance_of(Graph& graph, const Node& comparison) {
  const auto [left, right, unused] = comparison.operand_slots;
  if (is_inequality(comparison)) return excess_of(graph, comparison, left, right);
  const NodeId apart = graph.plain("abs", graph.plain("-", left, right));
  return comparison.is("!=") ? apart : graph.plain("negative", apart);
}

Both margins_of(Graph& graph, Variations& variations, NodeId id, const std::vector<Both>& known) {
  const Node node = graph[id];
  if (variations[id].is_still) {
    // So large that it hides nothing of the other operand's shape.
    const NodeId large = graph.constant(1e30);
    const NodeId value = graph.plain("if", id, large, graph.constant(-1e30));
    return {value, graph.plain("negative", value)};
  }
  const Both a = known[node.operand_slots[0]];
  const Both b = known[node.operand_slots[1]];
  if (node.is("not")) return {a.of_denial, a.of_truth};
  if (node.is("and") || node.is("or")) {
    return {graph.plain(node.is("and") ? "min" : "max", a.of_truth, b.of_truth),
            graph.plain(node.is("and") ? "max" : "min", a.of_denial, b.of_denial)};
  }
  const NodeId distance = distance_of(graph, node);
  const NodeId denial = graph.plain("not", id);
  return {agreeing_with(graph, id, distance),
          agreeing_with(graph, denial, graph.plain("negative", distance))};
}

}  // namespace

bool is_inequality(const Node& node) {
  return node.is("<") || node.is("<=") || node.is(">") || node.is(">=");
}

NodeId excess_of(Graph& graph, const Node& inequality, NodeId left, NodeId right) {
  return inequality.is("<") || inequality.is("<=") ? graph.plain("-", right, left)
                                                   : graph.plain("-", left, right);
}

NodeId raised_at_zero(Graph& graph, NodeId distance, NodeId holds_at_zero) {
  const NodeId is_zero = graph.plain("==", distance, graph.constant(0));
  const NodeId is_raised = graph.plain("and", is_zero, holds_at_zero);
  // A sum, so that it keeps the distance's derivative.
  return graph.plain("if", is_raised, graph.plain("+", distance, graph.constant(2.0 * FLT_MIN)), distance);
}

Margin margin_of(Graph& graph, Variations& variations, NodeId boolean) {
  const Node whole = graph[boolean];
  if (whole.is("<") || whole.is(">")) {
    const NodeId distance = distance_of(graph, whole);
    return {distance, variations[distance].form};
  }
  std::vector<Both> known(boolean + 1);
  for (const NodeId id : needed_for(graph, {boolean}, Reach::moving_nodes)) {
    if (graph[id].is_boolean) known[id] = margins_of(graph, variations, id, known);
  }
  return {known[boolean].of_truth,
          is_inequality(whole) ? variations[distance_of(graph, whole)].form : Form::any};
}

}  // namespace covey::equations
