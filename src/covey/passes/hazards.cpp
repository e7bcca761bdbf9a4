#include "covey/passes/hazards.hpp"

#include <algorithm>
#include <set>

#include "covey/models/features.hpp"
#include "covey/passes/step_values.hpp"

namespace covey::passes {
namespace {

using equations::Courses;

/// A value that a step must not take past some place unseen.
struct Hazard {
  enum class Kind : std::uint8_t {
    pole,      ///< a factor of a denominator, or the distance to the edge of a domain
    dip,       ///< a factor of a denominator, which must not come far closer to zero than it is at both ends
    corner,    ///< the difference between two branches
    front,     ///< the argument of a function that is flat except near zero
    exponent,  ///< it must not rise far above both ends
    peak,      ///< the same for the size of a power
    tooth      ///< the argument of `floor`
  };

  Kind kind;
  NodeId value;
  /// If this changes its sign together with a pole's value, the two cancel.
  NodeId numerator = no_node;

  auto operator<=>(const Hazard&) const = default;
};

class HazardFinder {
 public:
  HazardFinder(Graph& graph, Courses& courses) : graph_(graph), courses_(courses), shapes_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) shapes_[id] = shape_of(id);
  }

  /// Poles, peaks and fronts matter in any function of the model.
  void find_smooth_ones(const NodeIds& results) {
    for (const NodeId id : changing(results)) {
      const Node node = graph_[id];
      const auto [a, b, unused] = node.operand_slots;
      if (node.is("/")) add_denominator(b, a);
      if (node.is("pow") && !shapes_[b].is_never_negative && !courses_[a].is_still)
        found.insert({pole, select(Traced(graph_, b) < 0, Traced(graph_, a), 1).in(graph_)});
      if (node.is("tan")) found.insert({pole, graph_.plain("cos", a)});
      if (node.is_any_of({"tanh", "atan", "erf"})) found.insert({front, a});
      if (!shapes_[id].may_turn) continue;
      if (node.is_any_of({"exp", "expm1"})) found.insert({exponent, a});
      if (node.is("pow") || shapes_[id].squarings >= 3) found.insert({peak, id});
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
      if (node.operation == nullptr || courses_[a].is_still) continue;
      const Traced x(graph_, a);
      if (node.is("floor")) found.insert({tooth, a});
      if (node.is("ceil")) found.insert({tooth, (-x).in(graph_)});
      if (node.is_any_of({"sqrt", "pow", "log", "log2", "log10"}) && !shapes_[a].is_never_negative)
        found.insert({pole, a});
      if (node.is_any_of({"asin", "acos", "atanh", "acosh"})) found.insert({pole, (abs(x) - 1).in(graph_)});
      if (node.is("log1p")) found.insert({pole, (x + 1).in(graph_)});
    }
  }

  std::set<Hazard> found;

 private:
  using enum Hazard::Kind;

  struct Shape {
    bool is_never_negative = false;
    bool may_turn = false;  ///< within a step in which the states do not
    int squarings = 0;      ///< 3 for an eighth power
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
    if (courses_[id].is_still) return shape;
    const bool squares = is_square(graph_, courses_, node);
    shape.squarings = squares ? shapes_[a].squarings + 1 : 0;
    shape.may_turn =
        squares || node.is_any_of({"abs", "cosh", "hypot", "sin", "cos"}) ||
        std::ranges::any_of(node.operands(), [&](NodeId each) { return shapes_[each].may_turn; });
    return shape;
  }

  NodeIds changing(const NodeIds& results) {
    NodeIds ids = needed_for(graph_, results, Reach::moving_nodes);
    std::erase_if(ids, [&](NodeId id) { return courses_[id].is_still; });
    return ids;
  }

  /// The uses of each node, apart from those of an `abs` in x |x|, which has no corner.
  std::vector<int> count_sharp_uses(const NodeIds& results, const NodeIds& ids) {
    std::vector<int> uses(graph_.size());
    for (const NodeId id : results) ++uses[id];
    const auto bare = [&](NodeId id) { return unscaled(graph_, courses_, id); };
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
      const Node& node = graph_[id];
      if (courses_[id].is_still || !seen.insert(id).second) continue;
      if (node.is("*")) left.push_back(node.operand_slots[1]);
      if (node.is_any_of({"*", "/", "negative", "abs", "sqrt", "pow"})) {
        left.push_back(node.operand_slots[0]);
      } else {
        add_factor(id, numerator);
      }
    }
  }

  void add_factor(NodeId id, NodeId numerator) {
    if (shapes_[id].may_turn) found.insert({dip, id});
    const NodeIds terms = changing_terms(id);
    for (const NodeId term : terms) {
      const Node& node = graph_[term];
      if (node.is("cosh") || (node.is("exp") && term != id)) found.insert({front, node.operand_slots[0]});
    }
    if (shapes_[id].is_never_negative) return;
    // Near the zero of x / (exp(x) - 1) the quotient is mere rounding, so no step may be drawn there.
    const bool may_cancel = terms.size() == 1 && graph_[terms[0]].is_any_of(
                                                     {"exp", "expm1", "log", "log1p", "sin", "sinh", "tanh"});
    const bool has_numerator = numerator != no_node && !courses_[numerator].is_still;
    found.insert({pole, id, may_cancel && has_numerator ? numerator : no_node});
  }

  /// The terms of a sum that change during a step, each without its factors that do not.
  NodeIds changing_terms(NodeId sum) {
    const auto changes = [&](NodeId operand) { return !courses_[operand].is_still; };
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
  Courses& courses_;
  std::vector<Shape> shapes_;
};

constexpr double halved = 0.5;

/// The share of a step that ends just short of a place which is `distance` from the value's start. From
/// within the noise it is the share that passes that place, and does not move the value by more than the
/// noise.
Traced share_up_to(const Traced& distance, const StepValue& value) {
  // The first bound keeps a step that ends on the very place from shrinking too slowly.
  constexpr double most = 0.9;
  constexpr double just_short = 0.99;
  const Traced change = abs(value.end - value.start);
  return select(value.noise < change,
                min(most, max(just_short * abs(distance), halved * value.noise) / change), 1);
}

/// The least that the value is from zero at either end.
Traced clearance_of(const StepValue& value) { return min(abs(value.start), abs(value.end)); }

/// Whether the value may have gone beyond zero and come back, by the parabola through its ends and `inner`.
Traced may_cross_twice(const StepValue& value, const Traced& inner) {
  constexpr double doubt = 1.25;
  const Traced bend = fma(-0.5, value.start + value.end, inner);
  const Traced sag = select(value.start + value.end < 0, bend, -bend);
  const Traced steepness = 4 * sag - abs(value.end - value.start);
  const Traced beyond_nearer_end = steepness * steepness / (16 * sag);
  return 0 < steepness && max(clearance_of(value), value.noise) < doubt * beyond_nearer_end;
}

/// Whether this value from within the step shows something that neither end does.
Traced is_hidden(Hazard::Kind kind, const StepValue& value, const Traced& inner) {
  // An end that has a quarter of a peak's height shows it to the error estimate.
  constexpr double ratio = 4;
  constexpr double log_of_ratio = 1.4;
  constexpr double negligible = 1e-30;
  constexpr double log_of_negligible = -69;
  constexpr double flat_argument = 20;
  const Traced clearance = clearance_of(value);
  const Traced closest = select(changes_sign(value.start, inner), 0, abs(inner));
  // The noise is known at the end, where the value may be far larger than at the start.
  const Traced noise_of_nearer_end =
      value.noise * select(clearance < abs(value.end), clearance / abs(value.end), 1);
  switch (kind) {
    case Hazard::Kind::dip:
      return ratio * closest + noise_of_nearer_end < clearance;
    case Hazard::Kind::corner:
      return may_cross_twice(value, inner);
    case Hazard::Kind::front:
      return closest + (2 * log_of_ratio) + noise_of_nearer_end < clearance && closest < flat_argument;
    case Hazard::Kind::exponent:
      return max(max(value.start, value.end) + noise_of_nearer_end + log_of_ratio, log_of_negligible) < inner;
    default:
      return max(fma(ratio, max(abs(value.start), abs(value.end)), value.noise), negligible) < abs(inner);
  }
}

Traced safe_share_of(const Hazard& hazard, const StepValues& values) {
  using enum Hazard::Kind;
  const StepValue value = values[hazard.value];
  if (hazard.kind == tooth) {
    const Traced whole = floor(value.start);
    const Traced jump = select(value.start < value.end, whole + 1, whole);
    return select(floor(value.end) == whole, 1, share_up_to(jump - value.start, value));
  }
  const Traced crosses = changes_sign(value.start, value.end);
  const Traced up_to_zero = share_up_to(value.start, value);
  if (hazard.kind == pole) {
    const Traced share = select(crosses, up_to_zero, 1);
    if (hazard.numerator == no_node) return share;
    const StepValue above = values[hazard.numerator];
    return select(above.start * above.end <= 0, 1, share);
  }
  const Traced share =
      select(is_hidden(hazard.kind, value, value.inner[0]) || is_hidden(hazard.kind, value, value.inner[1]),
             halved, 1);
  if (hazard.kind == exponent || hazard.kind == peak) return share;
  if (hazard.kind == dip) return select(crosses, 1, share);
  constexpr double width_of_front = 3;
  return select(
      crosses,
      hazard.kind == front ? select(clearance_of(value) < width_of_front, 1, up_to_zero) : up_to_zero, share);
}

}  // namespace

void guard_hazards(Graph& graph, equations::ModelFunctions& model, const std::vector<int>& reduced) {
  Courses courses(graph, model.slopes);
  HazardFinder finder(graph, courses);
  NodeIds results = concatenated(model.slopes, model.conditions);
  for (const int helper : reduced) results.push_back(model.helpers[helper]);
  finder.find_smooth_ones(results);
  finder.find_corners(model.slopes);
  finder.find_breaks(model.conditions);
  if (finder.found.empty()) return;

  NodeIds watched;
  for (const Hazard& hazard : finder.found) {
    watched.push_back(hazard.value);
    if (hazard.numerator != no_node) watched.push_back(hazard.numerator);
  }
  model.probes = graph.new_arguments(probe_count * (1 + static_cast<int>(model.slopes.size())));
  StepValues values(graph, courses, model.probes);
  values.evaluate(watched);
  Traced share = 1;
  for (const Hazard& hazard : finder.found) share = min(share, safe_share_of(hazard, values));
  model.safe_share = share.in(graph);
}

}  // namespace covey::passes
