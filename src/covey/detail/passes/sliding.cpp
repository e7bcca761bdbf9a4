#include "covey/detail/passes/sliding.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "covey/detail/equations/margins.hpp"
#include "covey/detail/equations/variations.hpp"
#include "covey/detail/models/features.hpp"
#include "covey/detail/passes/forward_mode.hpp"

namespace covey::passes {
namespace {

/// A value on the lower side of a surface, and on the upper one.
using Sides = std::array<NodeId, 2>;

/// The switches that flip where one value passes a level, as the two in `sign(v)` do.
struct Surface {
  NodeId height = no_node;
  std::map<int, Sides> modes;
  std::map<NodeId, Sides> tests;  ///< as helpers have them that are not held
  std::vector<int> conditions;
  bool is_whole_number = false;
  Traced fraction;  ///< of its modes: above 0 where it slides

  Traced slides() const { return 0 < fraction; }
};

class SlidingWriter {
 public:
  SlidingWriter(Graph& graph, equations::ModelFunctions& model, bool float32)
      : graph_(graph),
        model_(model),
        margin_(float32 ? 1e-4 : 1e-10),
        variations_(graph, model.derivatives) {}

  void write() {
    // Surfaces that all act on each other double the right sides, one after the other.
    const std::int64_t most_nodes = 20'000 + 4 * std::int64_t{graph_.size()};
    std::vector<Surface> sliding;
    for (Surface& surface : surfaces()) {
      if (graph_.size() < most_nodes && stands_alone(surface) && blend_sides(surface))
        sliding.push_back(surface);
    }
    for (std::size_t k = 0; k < sliding.size(); ++k) {
      blend_conditions(sliding[k], value(rates_[2 * k]), value(rates_[2 * k + 1]));
      watch_release(sliding[k], value(rates_[2 * k]), value(rates_[2 * k + 1]), sliding.size() > 1);
    }
    pin_states(std::move(sliding));
  }

 private:
  Traced value(NodeId id) const { return {graph_, id}; }

  std::vector<Surface> surfaces() {
    std::map<std::pair<NodeId, NodeId>, Surface> found;
    for (int k = 0; k < std::ssize(model_.conditions); ++k) {
      const Watch& watch = model_.watches.conditions[k];
      if (watch.end_mode != watch.first_mode + 1 || !variations_[model_.conditions[k]].uses_states) continue;
      const NodeId present = model_.present_modes[watch.first_mode];
      const bool is_whole_number = graph_[present].is_any_of({"floor", "ceil"});
      const NodeId test = is_whole_number ? present : test_of(present);
      if (test == no_node) continue;
      const auto [a, b, unused] = graph_[test].operand_slots;
      Surface& surface =
          found[is_whole_number ? std::pair{test, no_node} : std::pair{std::min(a, b), std::max(a, b)}];
      surface.conditions.push_back(k);
      if (is_whole_number) {
        add_whole_number(surface, watch.first_mode, test);
      } else {
        add_inequality(surface, watch.first_mode, test);
      }
    }
    std::vector<Surface> all;
    std::ranges::transform(found, std::back_inserter(all), [](const auto& entry) { return entry.second; });
    return all;
  }

  NodeId test_of(NodeId present) const {
    const NodeId test = graph_[present].is_boolean ? present : graph_[present].operand_slots[0];
    return equations::is_inequality(graph_[test]) ? test : no_node;
  }

  void add_whole_number(Surface& surface, int mode, NodeId call) {
    const Traced lower = floor(value(model_.modes[mode]));
    surface.is_whole_number = true;
    surface.height = graph_[call].operand_slots[0];
    surface.modes[mode] = surface.tests[call] = {lower.in(graph_), (lower + 1).in(graph_)};
  }

  void add_inequality(Surface& surface, int mode, NodeId test) {
    const auto [a, b, unused] = graph_[test].operand_slots;
    const bool holds_above = graph_[test].is_any_of({">", ">="}) == (a <= b);
    surface.height = graph_.plain("-", std::min(a, b), std::max(a, b));
    for (const int side : {0, 1}) {
      const double holds = holds_above == (side == 1) ? 1 : 0;
      surface.modes[mode].at(side) = graph_.constant(holds);
      surface.tests[test].at(side) = graph_.constant(holds, true);
    }
  }

  /// For each node of the results, whether one of the `inputs` enters it.
  std::vector<bool> reached_by(const NodeIds& inputs, const NodeIds& results) const {
    std::vector<bool> is_reached(graph_.size());
    for (const NodeId id : inputs) is_reached[id] = true;
    for (const NodeId id : needed_for(graph_, results, Reach::moving_nodes)) {
      is_reached[id] = is_reached[id] || std::ranges::any_of(graph_[id].operands(),
                                                             [&](NodeId each) { return is_reached[each]; });
    }
    return is_reached;
  }

  NodeIds modes_of(const Surface& surface) const {
    NodeIds modes;
    for (const auto& [mode, sides] : surface.modes) modes.push_back(model_.modes[mode]);
    return modes;
  }

  /// A switch or an algebraic state that depends on this one would need two values at once.
  bool stands_alone(const Surface& surface) const {
    NodeIds others(model_.derivatives.end() - model_.algebraic, model_.derivatives.end());
    for (int k = 0; k < std::ssize(model_.conditions); ++k) {
      if (std::ranges::find(surface.conditions, k) == surface.conditions.end())
        others.push_back(model_.conditions[k]);
    }
    const std::vector<bool> is_reached = reached_by(modes_of(surface), others);
    const NodeIds states = inputs_of(graph_, Node::Kind::state, static_cast<int>(model_.derivatives.size()));
    return std::ranges::none_of(others, [&](NodeId id) { return is_reached[id]; }) &&
           !reached_by({states.end() - model_.algebraic, states.end()}, {surface.height})[surface.height];
  }

  std::vector<int> states_in(NodeId height) {
    std::vector<int> states;
    for (const NodeId id : needed_for(graph_, {height}, Reach::moving_nodes)) {
      if (graph_[id].kind == Node::Kind::state && !variations_[id].is_still)
        states.push_back(graph_[id].index);
    }
    return states;
  }

  Traced along(NodeId height, const std::vector<ForwardMode::Seed>& seeds) {
    return ForwardMode(graph_, {height}, Reach::moving_nodes, ForwardMode::Quotients::divided)
        .dense(seeds)[0];
  }

  /// How fast the height changes, apart from what a state that is `left_out` adds.
  Traced rate_of(NodeId height, int left_out = -1) {
    std::vector<ForwardMode::Seed> onward{{graph_.input(Node::Kind::time), 1}};
    for (const int state : states_in(height)) {
      if (state != left_out)
        onward.push_back({graph_.input(Node::Kind::state, state), value(model_.derivatives[state])});
    }
    return along(height, onward);
  }

  NodeId folded(const Node& node, const std::array<NodeId, 3>& operands) {
    const auto [test, yes, no] = operands;
    if (node.is("if") && graph_[test].is_constant()) return graph_[test].value != 0 ? yes : no;
    return graph_.exact(*node.operation, operands);
  }

  /// Those of each node that has two. Only helpers that are not held read the surface's `tests`.
  std::map<NodeId, Sides> sides_of(const Surface& surface, const NodeIds& results, bool reads_tests) {
    std::map<NodeId, Sides> sides;
    if (reads_tests) sides = surface.tests;
    for (const auto& [mode, held] : surface.modes) sides[model_.modes[mode]] = held;
    const NodeIds modes = modes_of(surface);
    for (const NodeId id : needed_for(graph_, results, Reach::moving_nodes)) {
      const Node node = graph_[id];
      if (sides.contains(id) ||
          std::ranges::none_of(node.operands(), [&](NodeId each) { return sides.contains(each); }))
        continue;
      const bool unfreezes = node.is("if") && std::ranges::find(modes, node.operand_slots[2]) != modes.end();
      for (const int side : {0, 1}) {
        std::array<NodeId, 3> operands = node.operand_slots;
        for (NodeId& operand : operands)
          operand = sides.contains(operand) ? sides.at(operand).at(side) : operand;
        sides[id].at(side) = unfreezes ? operands[2] : folded(node, operands);
      }
    }
    return sides;
  }

  /// A mean can be taken before an operation that is linear in what has two sides. So a sum of many switched
  /// terms is not copied for each of them.
  static bool is_linear(const Node& node, const std::map<NodeId, Sides>& sides) {
    const auto [a, b, unused] = node.operand_slots;
    return node.is_any_of({"+", "-", "negative"}) || (node.is("/") && !sides.contains(b)) ||
           (node.is("if") && !sides.contains(a)) ||
           (node.is_any_of({"*", "fma"}) && !(sides.contains(a) && sides.contains(b)));
  }

  /// Replaces the results by their means where the surface `slides`.
  void blend(NodeIds& results, const std::map<NodeId, Sides>& sides, const Traced& slides,
             const Traced& weight) {
    std::map<NodeId, NodeId> means;
    const auto mean_of = [&](NodeId id) { return means.contains(id) ? means.at(id) : id; };
    for (const NodeId id : needed_for(graph_, results, Reach::moving_nodes)) {
      if (!sides.contains(id)) continue;
      const Node node = graph_[id];
      const auto [a, b, c] = node.operand_slots;
      if (is_linear(node, sides)) {
        means[id] = graph_.exact(*node.operation, {mean_of(a), mean_of(b), mean_of(c)});
      } else if (!node.is_boolean) {
        const Traced lower = value(sides.at(id)[0]);
        means[id] = select(slides, fma(weight, value(sides.at(id)[1]) - lower, lower), value(id)).in(graph_);
      }
    }
    std::ranges::transform(results, results.begin(), mean_of);
  }

  static Traced weight_of(const Traced& where, const Traced& lower, const Traced& upper) {
    return lower / select(where && 0 < abs(lower - upper), lower - upper, 1);
  }

  /// Returns false if the surface does not act on its own rate.
  bool blend_sides(Surface& surface) {
    const NodeId rate = rate_of(surface.height).in(graph_);
    if (!reached_by(modes_of(surface), {rate})[rate]) return false;
    const Sides rates = sides_of(surface, {rate}, false).at(rate);
    for (const NodeId mode : modes_of(surface)) {
      const Traced fraction = value(mode) - floor(value(mode));
      surface.fraction = surface.fraction.is(0) ? fraction : max(surface.fraction, fraction);
    }
    const Traced weight = weight_of(surface.slides(), value(rates[0]), value(rates[1]));
    const auto replace = [&](NodeIds& results, bool reads_tests) {
      blend(results, sides_of(surface, results, reads_tests), surface.slides(), weight);
    };
    replace(model_.derivatives, false);
    replace(rates_, false);
    replace(model_.helpers, true);
    for (equations::EventNodes& event : model_.events) replace(event.after, true);
    rates_.insert(rates_.end(), rates.begin(), rates.end());
    return true;
  }

  /// Whether a condition is that one of the surface's tests itself holds. See `raised_at_zero`.
  bool asks_for_test(const Surface& surface, NodeId condition) const {
    return std::ranges::any_of(needed_for(graph_, {condition}, Reach::moving_nodes), [&](NodeId id) {
      const auto [is_zero, holds, unused] = graph_[id].operand_slots;
      return graph_[id].is("and") && graph_[is_zero].is("==") &&
             surface.tests.contains(graph_[holds].is("not") ? graph_[holds].operand_slots[0] : holds);
    });
  }

  /// Those of stops and events are not held. So they take the mean as soon as a step passes a surface on
  /// which it is going to slide, and never see the far side.
  void blend_conditions(const Surface& surface, const Traced& lower, const Traced& upper) {
    Traced takes_mean = surface.slides();
    for (const auto& [mode, sides] : surface.modes) {
      const Traced change = value(graph_.as_number(model_.present_modes[mode])) - value(model_.modes[mode]);
      takes_mean = takes_mean || (0 < abs(change) && 0 < lower && upper < 0);
    }
    for (std::size_t k = 0; model_.watches.conditions[k].end_mode == 0; ++k) {
      if (asks_for_test(surface, model_.conditions[k])) continue;
      NodeIds own{model_.conditions[k]};
      blend(own, sides_of(surface, own, true), takes_mean, weight_of(takes_mean, lower, upper));
      model_.conditions[k] = own[0];
    }
  }

  /// The mean keeps a state on its surface only to rounding, which the steps would chase where that state is
  /// 0. So one state of each flat surface takes its derivative from the others, starting where those are
  /// settled.
  void pin_states(std::vector<Surface> left) {
    std::set<int> settled;
    const auto free_states = [&](const Surface& surface) {
      std::vector<int> states = states_in(surface.height);
      std::erase_if(states, [&](int state) { return settled.contains(state); });
      return states;
    };
    while (!left.empty()) {
      const auto next =
          std::ranges::min_element(left, {}, [&](const Surface& one) { return free_states(one).size(); });
      const std::vector<int> states = free_states(*next);
      if (!states.empty() && variations_[next->height].form == Form::straight) {
        const Traced steepness = along(next->height, {{graph_.input(Node::Kind::state, states[0]), 1}});
        const Traced pinned = -rate_of(next->height, states[0]) / steepness;
        NodeId& derivative = model_.derivatives[states[0]];
        derivative = select(next->slides() && 0 < abs(steepness), pinned, value(derivative)).in(graph_);
        settled.insert(states[0]);
      }
      left.erase(next);
    }
  }

  /// Beside other surfaces, one that attracts from both sides may still be left: where it acts only on one
  /// side of another, the mean of all does not stay on it.
  void watch_release(const Surface& surface, const Traced& lower, const Traced& upper, bool has_others) {
    const Traced slides = surface.slides();
    const Traced direction = select(surface.fraction == sliding_backward, -1, 1);
    const Traced drift = has_others ? direction * rate_of(surface.height) : 0;
    const Traced drifts = has_others ? slides && 10 * margin_ * (abs(lower) + abs(upper)) < abs(drift) : 0;
    const Traced lets_go =
        fma(-margin_ * direction, lower - upper, max(-direction * lower, direction * upper));
    const Traced release = select(drifts, max(lets_go, abs(drift)), lets_go);
    for (const auto& [mode, sides] : surface.modes) {
      const Traced kept = surface.is_whole_number ? value(model_.modes[mode]) : surface.fraction;
      Traced present = value(graph_.as_number(model_.present_modes[mode]));
      if (has_others)
        present = select(drifts && lets_go < 0, select(0 < drift, value(sides[1]), value(sides[0])), present);
      model_.present_modes[mode] = select(slides && release < 0, kept, present).in(graph_);
    }
    for (const int k : surface.conditions) {
      model_.conditions[k] = select(slides, release, value(model_.conditions[k])).in(graph_);
      Watch& watch = model_.watches.conditions[k];
      watch.form = Form::any;
      const Sliding of_whole_number = k == surface.conditions[0] ? Sliding::below : Sliding::above;
      watch.sliding = surface.is_whole_number ? of_whole_number : Sliding::between_booleans;
    }
  }

  Graph& graph_;
  equations::ModelFunctions& model_;
  /// A side lets go once it pulls away by this share of the jump, so that rounding cannot send the state
  /// back.
  double margin_;
  equations::Variations variations_;
  NodeIds rates_;  ///< of each sliding surface's height, on its two sides. Later surfaces change them
};

}  // namespace

void allow_sliding(Graph& graph, equations::ModelFunctions& model, bool float32) {
  if (!model.modes.empty()) SlidingWriter(graph, model, float32).write();
}

}  // namespace covey::passes
