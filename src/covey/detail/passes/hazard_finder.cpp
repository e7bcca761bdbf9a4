#include "covey/detail/passes/hazard_finder.hpp"

#include <algorithm>
#include <ranges>

namespace covey::passes {
namespace {

using equations::Variations;

class HazardFinder {
 public:
  HazardFinder(Graph& graph, Variations& variations)
      : graph_(graph), variations_(variations), shapes_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) shapes_[id] = shape_of(id);
  }

  /// Poles, peaks and fronts matter in any function of the model.
  void find_smooth_ones(const NodeIds& results) {
    for (const NodeId id : changing(results)) {
      const Node node = graph_[id];
      const auto [a, b, unused] = node.operand_slots;
      if (node.is("/")) add_denominator(b, a);
      if (node.is("pow") && !shapes_[b].is_never_negative && !variations_[a].is_still)
        found.insert({pole, select(Traced(graph_, b) < 0, Traced(graph_, a), 1).in(graph_)});
      if (node.is("tan")) found.insert({pole, graph_.plain("cos", a)});
      if (node.is_any_of({"tanh", "atan", "erf"})) found.insert({front, a});
      const NodeId power = exponent_of(id);
      if (power != no_node && !shapes_[node.operands().back()].is_curved) found.insert({cliff, power});
      if (!shapes_[id].may_turn) continue;
      if (power != no_node) found.insert({exponent, power});
      if ((node.is("pow") && power == no_node) || shapes_[id].squarings >= 3) found.insert({peak, id});
    }
  }

  void find_corners(const NodeIds& right_sides) {
    const NodeIds ids = changing(right_sides);
    const std::vector<int> sharp_uses = count_sharp_uses(right_sides, ids);
    for (const NodeId id : ids) {
      const Node node = graph_[id];
      const auto [a, b, unused] = node.operand_slots;
      if (node.is("abs") && sharp_uses[id] > 0 && !shapes_[a].is_never_negative) found.insert({corner, a});
      if (node.is_any_of({"min", "max"})) found.insert({corner, graph_.plain("-", a, b)});
    }
  }

  /// The search for a root knows nothing of what lies before a NaN, or between two jumps.
  void find_breaks(const NodeIds& conditions) {
    for (const NodeId id : changing(conditions)) {
      const Node node = graph_[id];
      const NodeId a = node.operand_slots[0];
      if (node.operation == nullptr || variations_[a].is_still) continue;
      const Traced x(graph_, a);
      if (node.is("floor")) found.insert({tooth, a});
      if (node.is("ceil")) found.insert({tooth, (-x).in(graph_)});
      if (node.is_any_of({"sqrt", "pow", "log", "log2", "log10"}) && !shapes_[a].is_never_negative)
        found.insert({pole, a});
      if (node.is_any_of({"asin", "acos", "atanh", "acosh"})) found.insert({pole, (abs(x) - 1).in(graph_)});
      if (node.is("log1p")) found.insert({pole, (x + 1).in(graph_)});
    }
  }

  void find_edges(const NodeIds& right_sides) {
    const NodeIds ids = changing(right_sides);
    const auto may_reach_edge = [&](NodeId id) {
      const Node& node = graph_[id];
      const auto [a, b, unused] = node.operand_slots;
      return (node.is("sqrt") || (node.is("pow") && !graph_[b].moves)) && variations_[a].uses_states &&
             !shapes_[a].is_never_negative;
    };
    if (std::ranges::none_of(ids, may_reach_edge)) return;
    const std::vector<Traced> uses = uses_in(right_sides, ids);
    for (const NodeId id : ids) {
      if (!may_reach_edge(id)) continue;
      const Traced has_one = has_edge(graph_, id);
      if (has_one.is(0)) continue;
      found.insert({edge, graph_[id].operand_slots[0], no_node, id, select(has_one, uses[id], 0).in(graph_)});
    }
  }

  std::set<Hazard> found;

 private:
  using enum Hazard::Kind;

  struct Shape {
    bool is_never_negative = false;
    bool may_turn = false;   ///< within a step in which the states do not
    bool is_curved = false;  ///< between its corners and jumps
    int squarings = 0;       ///< 3 for an eighth power
  };

  Shape shape_of(NodeId id) {
    const Node& node = graph_[id];
    if (node.operation == nullptr) return {node.is_constant() && node.value >= 0};
    const auto [a, b, c] = node.operand_slots;
    const auto is_positive = [&](NodeId operand) { return shapes_[operand].is_never_negative; };
    const bool has_positive_product = a == b || (is_positive(a) && is_positive(b));
    Shape shape{node.is_any_of({"exp", "cosh", "abs", "sqrt", "hypot"})};
    if (node.is_any_of({"*", "/"})) shape.is_never_negative = has_positive_product;
    if (node.is("fma")) shape.is_never_negative = has_positive_product && is_positive(c);
    if (node.is("+")) shape.is_never_negative = is_positive(a) && is_positive(b);
    if (variations_[id].is_still) return shape;
    const auto any_operand = [&](bool Shape::* has) {
      return std::ranges::any_of(node.operands(), [&](NodeId each) { return shapes_[each].*has; });
    };
    const bool squares = is_square(graph_, variations_, node);
    shape.squarings = squares ? shapes_[a].squarings + 1 : 0;
    shape.may_turn =
        squares || node.is_any_of({"abs", "cosh", "hypot", "sin", "cos"}) || any_operand(&Shape::may_turn);
    const bool scales = node.is_any_of({"*", "fma", "/"}) &&
                        (variations_[b].is_still || (variations_[a].is_still && !node.is("/")));
    const bool stays_straight = scales || node.is_any_of({"+", "-", "negative", "if", "min", "max", "abs"});
    shape.is_curved = !node.is_boolean && !node.is_any_of({"floor", "ceil"}) &&
                      (!stays_straight || any_operand(&Shape::is_curved));
    return shape;
  }

  NodeIds changing(const NodeIds& results) {
    NodeIds ids = needed_for(graph_, results, Reach::moving_nodes);
    std::erase_if(ids, [&](NodeId id) { return variations_[id].is_still || graph_[id].is_smooth; });
    return ids;
  }

  /// For each node, 1 while the results depend on it, and 0 while it is only in branches that are not taken.
  std::vector<Traced> uses_in(const NodeIds& results, const NodeIds& ids) {
    std::vector<Traced> uses(graph_.size());
    const auto add = [&](NodeId id, const Traced& use) {
      if (uses[id].is(1)) return;
      uses[id] = uses[id].is(0) || use.is(1) ? use : max(uses[id], use);
    };
    for (const NodeId id : results) add(id, 1);
    for (const NodeId id : std::views::reverse(ids)) {
      const Node node = graph_[id];
      const auto [test, yes, no] = node.operand_slots;
      if (node.is("if")) {
        add(test, uses[id]);
        add(yes, select(Traced(graph_, test), uses[id], 0));
        add(no, select(Traced(graph_, test), 0, uses[id]));
      } else {
        for (const NodeId operand : node.operands()) add(operand, uses[id]);
      }
    }
    return uses;
  }

  /// u, if this is exp(u) in any base that stays the same during a step; else `no_node`.
  NodeId exponent_of(NodeId id) {
    const Node node = graph_[id];
    const auto [a, b, unused] = node.operand_slots;
    if (node.is_any_of({"exp", "expm1"})) return a;
    if (!node.is("pow") || !variations_[a].is_still) return no_node;
    return (log(Traced(graph_, a)) * Traced(graph_, b)).in(graph_);
  }

  /// The uses of each node, apart from those of an `abs` in x |x|, which has no corner.
  std::vector<int> count_sharp_uses(const NodeIds& results, const NodeIds& ids) {
    std::vector<int> uses(graph_.size());
    for (const NodeId id : results) ++uses[id];
    const auto bare = [&](NodeId id) { return unscaled(graph_, variations_, id); };
    for (const NodeId id : ids) {
      const Node& node = graph_[id];
      for (const NodeId operand : node.operands()) ++uses[operand];
      if (!node.is_any_of({"*", "fma"})) continue;
      for (const int side : {0, 1}) {
        const NodeId factor = bare(node.operand_slots.at(side));
        if (graph_[factor].is("abs") &&
            bare(graph_[factor].operand_slots[0]) == bare(node.operand_slots.at(1 - side)))
          --uses[factor];
      }
    }
    return uses;
  }

  /// Each factor is watched by itself, since a square passes its pole without a change of sign.
  void add_denominator(NodeId whole, NodeId numerator) {
    std::set<NodeId> seen;
    for (NodeIds left{whole}; !left.empty();) {
      const NodeId id = left.back();
      left.pop_back();
      const Node node = graph_[id];
      if (variations_[id].is_still || !seen.insert(id).second) continue;
      if (node.is("*")) left.push_back(node.operand_slots[1]);
      if (node.is_any_of({"*", "/", "negative", "abs", "sqrt", "pow"})) {
        left.push_back(node.operand_slots[0]);
      } else {
        add_factor(id, numerator);
      }
    }
  }

  void add_factor(NodeId id, NodeId numerator) {
    if (settled_factors_.contains(id)) return;
    if (shapes_[id].may_turn) found.insert({dip, id});
    const NodeIds terms = changing_terms(id);
    for (const NodeId term : terms) {
      if (graph_[term].is("cosh")) found.insert({front, graph_[term].operand_slots[0]});
      if (const NodeId power = exponent_of(term); power != no_node && term != id)
        found.insert({front, power});
    }
    if (terms.size() > 1) settled_factors_.insert(id);
    if (shapes_[id].is_never_negative) return;
    // Near the zero of x / (exp(x) - 1) the quotient is mere rounding, so no step may be drawn there.
    const bool may_cancel = terms.size() == 1 && graph_[terms[0]].is_any_of(
                                                     {"exp", "expm1", "log", "log1p", "sin", "sinh", "tanh"});
    const bool has_numerator = numerator != no_node && !variations_[numerator].is_still;
    found.insert({pole, id, may_cancel && has_numerator ? numerator : no_node});
  }

  /// The terms of a sum that change during a step, each without its factors that do not.
  NodeIds changing_terms(NodeId sum) {
    const auto changes = [&](NodeId operand) { return !variations_[operand].is_still; };
    NodeIds terms;
    std::set<NodeId> seen;
    for (NodeIds left{sum}; !left.empty();) {
      const NodeId id = left.back();
      left.pop_back();
      if (!seen.insert(id).second) continue;
      const Node& node = graph_[id];
      const bool scales =
          node.is_any_of({"*", "fma"}) && !std::ranges::all_of(node.operands().first(2), changes);
      if (scales || node.is_any_of({"+", "-", "negative"})) {
        std::ranges::copy_if(node.operands(), std::back_inserter(left), changes);
      } else {
        terms.push_back(id);
      }
    }
    return terms;
  }

  Graph& graph_;
  Variations& variations_;
  std::vector<Shape> shapes_;
  /// Many quotients may share one long sum, which is then looked through only once.
  std::set<NodeId> settled_factors_;
};

}  // namespace

Traced has_edge(Graph& graph, NodeId root) {
  if (graph[root].is("sqrt")) return 1;
  const Traced power(graph, graph[root].operand_slots[1]);
  return 0 < power && floor(power) < power;
}

std::set<Hazard> hazards_of(Graph& graph, Variations& variations, const equations::ModelFunctions& model,
                            const std::vector<int>& reduced) {
  HazardFinder finder(graph, variations);
  NodeIds results = concatenated(model.derivatives, model.conditions);
  for (const int helper : reduced) results.push_back(model.helpers[helper]);
  finder.find_smooth_ones(results);
  finder.find_corners(model.derivatives);
  finder.find_edges(model.derivatives);
  finder.find_breaks(model.conditions);
  return std::move(finder.found);
}

}  // namespace covey::passes
