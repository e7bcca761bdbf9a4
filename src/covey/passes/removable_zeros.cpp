#include "covey/passes/removable_zeros.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "covey/passes/rewriting.hpp"
#include "covey/passes/traced.hpp"

namespace covey::passes {
namespace {

/// Beyond this an expression is left alone, so that the pass costs in step with the model.
constexpr std::size_t largest_expression = 256;

/// The moving nodes of an expression, in the graph's order; empty if they are too many.
std::set<NodeId> moving_nodes_of(const Graph& graph, NodeId result) {
  std::set<NodeId> found;
  for (NodeIds left{result}; !left.empty();) {
    const NodeId id = left.back();
    left.pop_back();
    if (!graph[id].moves || !found.insert(id).second) continue;
    if (found.size() > largest_expression) return {};
    std::ranges::copy(graph[id].operands(), std::back_inserter(left));
  }
  return found;
}

Traced with_input_replaced(Graph& graph, NodeId result, NodeId input, const Traced& value) {
  std::map<NodeId, NodeId> images{{input, value.in(graph)}};
  const auto image_of = [&](NodeId id) { return images.contains(id) ? images[id] : id; };
  for (const NodeId id : moving_nodes_of(graph, result)) {
    const Node node = graph[id];
    if (node.operation == nullptr || id == input) continue;
    const auto [a, b, c] = node.operand_slots;
    images[id] = graph.exact(*node.operation, {image_of(a), image_of(b), image_of(c)});
  }
  return {graph, image_of(result)};
}

/// The one state, or the time, of which this is a straight function.
std::optional<NodeId> sole_input_of(const Graph& graph, NodeId result) {
  std::optional<NodeId> input;
  for (const NodeId id : moving_nodes_of(graph, result)) {
    const Node& node = graph[id];
    const auto moves = [&](int k) { return graph[node.operand_slots.at(k)].moves; };
    if (!input && (node.kind == Node::Kind::state || node.kind == Node::Kind::time)) {
      input = id;
    } else if (!node.is_any_of({"+", "-", "negative"}) && !(node.is("/") && !moves(1)) &&
               !(node.is_any_of({"*", "fma"}) && !(moves(0) && moves(1)))) {
      return std::nullopt;
    }
  }
  return input;
}

/// u, if this is exp(u) - 1, its negative, or an odd function of u.
std::optional<NodeId> argument_at_whose_zero_it_vanishes(const Graph& graph, const Node& node) {
  if (node.is_any_of({"expm1", "log1p", "sin", "sinh", "tan", "tanh", "asin", "atan", "erf"}))
    return node.operand_slots[0];
  if (!node.is_any_of({"+", "-"})) return std::nullopt;
  for (const int side : {0, 1}) {
    const Node& call = graph[node.operand_slots.at(side)];
    const Node& other = graph[node.operand_slots.at(1 - side)];
    if (call.is("exp") && other.is_constant() && other.value == (node.is("-") ? 1 : -1))
      return call.operand_slots[0];
  }
  return std::nullopt;
}

struct Zero {
  NodeId factor = no_node, argument = no_node;
  int order = 0;
};

/// The same for the first of a product's factors that has one, with the number of times that it stands there.
Zero zero_among_factors(const Graph& graph, NodeId product) {
  Zero zero;
  NodeIds factors{product};
  for (std::size_t k = 0; k < factors.size() && k < largest_expression; ++k) {
    const Node& node = graph[factors[k]];
    if (!node.moves) continue;
    const std::optional<NodeId> argument = argument_at_whose_zero_it_vanishes(graph, node);
    if (argument && (zero.order == 0 || factors[k] == zero.factor))
      zero = {factors[k], *argument, zero.order + 1};
    if (node.is_any_of({"*", "/", "negative"})) factors.push_back(node.operand_slots[0]);
    if (node.is("*")) factors.push_back(node.operand_slots[1]);
  }
  return zero;
}

NodeId with_limit(Graph& graph, NodeId quotient, double window) {
  constexpr int numerator = 0;
  constexpr int denominator = 1;
  const std::array<NodeId, 3> operands = graph[quotient].operand_slots;
  for (const int side : {denominator, numerator}) {
    const NodeId vanishing = operands.at(side);
    const NodeId other = operands.at(1 - side);
    const Zero zero = zero_among_factors(graph, vanishing);
    const std::optional<NodeId> input = zero.order > 0 ? sole_input_of(graph, zero.argument) : std::nullopt;
    if (!input || !moving_nodes_of(graph, other).contains(*input) ||
        moving_nodes_of(graph, vanishing).empty())
      continue;
    const auto at = [&](NodeId result, const Traced& value) {
      return with_input_replaced(graph, result, *input, value);
    };
    const Traced here(graph, *input);
    const Traced shift = 4 * window / (at(zero.argument, 1) - at(zero.argument, 0));
    // A zero of order k makes the other side about stretch^k times as large at the second point.
    constexpr double stretch = 100;
    const Traced other_further = at(other, here + shift);
    const Traced other_beyond = abs(at(other, here + stretch * shift));
    const auto has_order_above = [&](double order) {
      return std::pow(stretch, order) * abs(other_further) < other_beyond;
    };
    const Traced cancels =
        abs(Traced(graph, zero.argument)) < window &&
        (side == denominator
             ? has_order_above(zero.order - 0.25)
             : has_order_above(0.25) && Traced::apply("not", has_order_above(zero.order + 0.25)));
    const Traced factor = at(zero.factor, select(cancels, here + shift, here));
    const Traced first = with_input_replaced(graph, vanishing, zero.factor, factor);
    if (side == numerator) return (first / select(cancels, other_further, Traced(graph, other))).in(graph);
    // A numerator of a higher order must still reach zero, since a state may come to rest there.
    const Traced argument(graph, zero.argument);
    const Traced fading = select(has_order_above(zero.order + 0.75), argument / (argument + 4 * window), 1);
    return (select(cancels, fading * other_further, Traced(graph, other)) / first).in(graph);
  }
  return quotient;
}

}  // namespace

void fill_removable_zeros(Graph& graph, equations::ModelFunctions& model, bool float32) {
  const double window = std::sqrt(float32 ? FLT_EPSILON : DBL_EPSILON);
  rewrite_functions(graph, model, [&](NodeId old, NodeId copy) {
    const bool may_vanish = graph[old].is("/") && graph[graph[old].operand_slots[1]].moves;
    return may_vanish ? with_limit(graph, copy, window) : copy;
  });
}

}  // namespace covey::passes
