#include "covey/detail/passes/removable_zeros.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "covey/detail/passes/rewriting.hpp"
#include "covey/detail/passes/traced.hpp"

namespace covey::passes {
namespace {

/// Beyond this an expression is left alone, so that the pass costs in step with the model.
constexpr std::size_t largest_expression = 256;

/// The nodes of an expression, in the graph's order, without the operands of those that `is_leaf`. Empty if
/// they are too many.
template <class IsLeaf>
std::set<NodeId> nodes_in(const Graph& graph, NodeId result, IsLeaf is_leaf) {
  std::set<NodeId> found;
  for (NodeIds left{result}; !left.empty();) {
    const NodeId id = left.back();
    left.pop_back();
    if (graph[id].is_constant() || !found.insert(id).second || is_leaf(id)) continue;
    if (found.size() > largest_expression) return {};
    std::ranges::copy(graph[id].operands(), std::back_inserter(left));
  }
  return found;
}

/// The nodes of a result that depend on `input`, which may be any node.
std::set<NodeId> dependents_in(const Graph& graph, NodeId result, NodeId input) {
  const auto is_leaf = [&](NodeId id) { return id <= input || (graph[input].moves && !graph[id].moves); };
  std::set<NodeId> found;
  for (const NodeId id : nodes_in(graph, result, is_leaf)) {
    if (id == input ||
        std::ranges::any_of(graph[id].operands(), [&](NodeId each) { return found.contains(each); }))
      found.insert(id);
  }
  return found;
}

Traced with_input_replaced(Graph& graph, NodeId result, NodeId input, const Traced& value) {
  std::map<NodeId, NodeId> images{{input, value.in(graph)}};
  const auto image_of = [&](NodeId id) { return images.contains(id) ? images[id] : id; };
  for (const NodeId id : dependents_in(graph, result, input)) {
    if (id == input) continue;
    const Node node = graph[id];
    const auto [a, b, c] = node.operand_slots;
    images[id] = graph.exact(*node.operation, {image_of(a), image_of(b), image_of(c)});
  }
  return {graph, image_of(result)};
}

bool is_straight_in(const Graph& graph, NodeId result, NodeId input) {
  const std::set<NodeId> dependents = dependents_in(graph, result, input);
  return !dependents.empty() && std::ranges::all_of(dependents, [&](NodeId id) {
    const Node& node = graph[id];
    const auto depends = [&](int k) { return dependents.contains(node.operand_slots.at(k)); };
    return id == input || node.is_any_of({"+", "-", "negative"}) || (node.is("/") && !depends(1)) ||
           (node.is_any_of({"*", "fma"}) && !(depends(0) && depends(1)));
  });
}

/// A value that `other` uses too, and of which `argument` is a straight function. That is the one state or
/// the time in it, or else the last part of it that the two share, such as a clamped voltage.
std::optional<NodeId> shared_input_of(const Graph& graph, NodeId argument, NodeId other) {
  const auto is_still_part = [&](NodeId id) { return graph[argument].moves && !graph[id].moves; };
  const std::set<NodeId> parts = nodes_in(graph, argument, is_still_part);
  const std::set<NodeId> used =
      nodes_in(graph, other, [&](NodeId id) { return id == argument || is_still_part(id); });
  NodeIds inputs;
  std::ranges::copy_if(parts, std::back_inserter(inputs), [&](NodeId id) {
    return graph[id].kind == Node::Kind::state || graph[id].kind == Node::Kind::time;
  });
  if (inputs.size() == 1 && is_straight_in(graph, argument, inputs[0]))
    return dependents_in(graph, other, inputs[0]).empty() ? std::nullopt : std::optional(inputs[0]);
  for (const NodeId id : std::views::reverse(parts)) {
    if (id != argument && !is_still_part(id) && used.contains(id) && is_straight_in(graph, argument, id))
      return id;
  }
  return used.contains(argument) ? std::optional(argument) : std::nullopt;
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
    if (graph[product].moves && !node.moves) continue;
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
    const std::optional<NodeId> input =
        zero.order > 0 ? shared_input_of(graph, zero.argument, other) : std::nullopt;
    if (!input || dependents_in(graph, vanishing, zero.factor).empty()) continue;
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
  rewrite_functions(graph, model, Reach::all_nodes, [&](NodeId old, NodeId copy) {
    const Node& node = graph[old];
    const bool may_vanish = node.is("/") && graph[node.operand_slots[1]].moves == node.moves;
    return may_vanish && graph[copy].is("/") ? with_limit(graph, copy, window) : copy;
  });
}

}  // namespace covey::passes
