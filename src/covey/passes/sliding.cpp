#include "covey/passes/sliding.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "covey/equations/courses.hpp"
#include "covey/equations/margins.hpp"
#include "covey/models/features.hpp"
#include "covey/passes/forward_mode.hpp"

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
};

class SlidingWriter {
 public:
  SlidingWriter(Graph& graph, equations::ModelFunctions& model)
      : graph_(graph), model_(model), courses_(graph, model.slopes) {}

  void write() {
    // Surfaces that all act on each other double the right sides, one after the other.
    const std::int64_t most_nodes = 20'000 + 4 * std::int64_t{graph_.size()};
    std::vector<std::pair<Surface, Traced>> sliding;
    for (const Surface& surface : surfaces()) {
      if (graph_.size() >= most_nodes || !stands_alone(surface)) continue;
      if (const Traced slides = blend_sides(surface); !slides.is_literal())
        sliding.emplace_back(surface, slides);
    }
    for (std::size_t k = 0; k < sliding.size(); ++k)
      watch_release(sliding[k].first, sliding[k].second, value(rates_[2 * k]), value(rates_[2 * k + 1]));
  }

 private:
  Traced value(NodeId id) const { return {graph_, id}; }

  std::vector<Surface> surfaces() {
    std::map<std::pair<NodeId, NodeId>, Surface> found;
    for (int k = 0; k < std::ssize(model_.conditions); ++k) {
      const Watch& watch = model_.watches.conditions[k];
      if (watch.end_mode != watch.first_mode + 1 || !courses_[model_.conditions[k]].uses_states) continue;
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
    const NodeId test = graph_[present].is_truth ? present : graph_[present].operand_slots[0];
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
    NodeIds others(model_.slopes.end() - model_.algebraic, model_.slopes.end());
    for (int k = 0; k < std::ssize(model_.conditions); ++k) {
      if (std::ranges::find(surface.conditions, k) == surface.conditions.end())
        others.push_back(model_.conditions[k]);
    }
    const std::vector<bool> is_reached = reached_by(modes_of(surface), others);
    const NodeIds states = inputs_of(graph_, Node::Kind::state, static_cast<int>(model_.slopes.size()));
    return std::ranges::none_of(others, [&](NodeId id) { return is_reached[id]; }) &&
           !reached_by({states.end() - model_.algebraic, states.end()}, {surface.height})[surface.height];
  }

  /// The height's rate of change, and the state that alone sets the height, if there is one.
  std::pair<NodeId, std::optional<int>> rate_of(NodeId height) {
    std::vector<ForwardMode::Seed> onward;
    std::optional<int> state;
    for (const NodeId id : needed_for(graph_, {height}, Reach::moving_nodes)) {
      const Node node = graph_[id];
      if (node.kind == Node::Kind::time) onward.push_back({id, 1});
      if (node.kind != Node::Kind::state || courses_[id].is_still) continue;
      onward.push_back({id, value(model_.slopes[node.index])});
      state = node.index;
    }
    ForwardMode forward(graph_, {height}, Reach::moving_nodes, ForwardMode::Quotients::divided);
    return {forward.dense(onward)[0].in(graph_), onward.size() == 1 ? state : std::nullopt};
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
      } else if (!node.is_truth) {
        const Traced lower = value(sides.at(id)[0]);
        means[id] = select(slides, fma(weight, value(sides.at(id)[1]) - lower, lower), value(id)).in(graph_);
      }
    }
    std::ranges::transform(results, results.begin(), mean_of);
  }

  /// Returns where it slides, which is a literal if it never can.
  Traced blend_sides(const Surface& surface) {
    const auto [rate, state] = rate_of(surface.height);
    if (!reached_by(modes_of(surface), {rate})[rate]) return 0;
    const Sides rates = sides_of(surface, {rate}, false).at(rate);
    const Traced lower = value(rates[0]);
    const Traced upper = value(rates[1]);
    Traced slides;
    for (const NodeId mode : modes_of(surface)) {
      const Traced asks =
          (surface.is_whole_number ? value(mode) - floor(value(mode)) : value(mode)) == sliding_fraction;
      slides = slides.is(0) ? asks : slides || asks;
    }
    const Traced weight = lower / select(slides && upper < lower, lower - upper, 1);
    blend(model_.slopes, sides_of(surface, model_.slopes, false), slides, weight);
    blend(model_.helpers, sides_of(surface, model_.helpers, true), slides, weight);
    blend(rates_, sides_of(surface, rates_, false), slides, weight);
    rates_.insert(rates_.end(), rates.begin(), rates.end());
    // The mean would leave it a slope of mere rounding.
    if (state) model_.slopes[*state] = select(slides, 0, value(model_.slopes[*state])).in(graph_);
    return slides;
  }

  void watch_release(const Surface& surface, const Traced& slides, const Traced& lower, const Traced& upper) {
    const Traced release = max(-lower, upper);
    const Traced holds = slides && 0 < lower && upper < 0;
    for (const auto& [mode, sides] : surface.modes) {
      const Traced kept = surface.is_whole_number ? value(model_.modes[mode]) : sliding_fraction;
      const NodeId present = graph_.as_number(model_.present_modes[mode]);
      model_.present_modes[mode] = select(holds, kept, value(present)).in(graph_);
    }
    for (const int k : surface.conditions) {
      model_.conditions[k] = select(slides, release, value(model_.conditions[k])).in(graph_);
      Watch& watch = model_.watches.conditions[k];
      watch.form = Form::any;
      const Sliding of_whole_number = k == surface.conditions[0] ? Sliding::below : Sliding::above;
      watch.sliding = surface.is_whole_number ? of_whole_number : Sliding::between_truths;
    }
  }

  Graph& graph_;
  equations::ModelFunctions& model_;
  equations::Courses courses_;
  NodeIds rates_;  ///< of each sliding surface's height, on its two sides. Later surfaces change them
};

}  // namespace

void allow_sliding(Graph& graph, equations::ModelFunctions& model) {
  if (!model.modes.empty()) SlidingWriter(graph, model).write();
}

}  // namespace covey::passes
