#include "covey/detail/equations/switches.hpp"

#include <algorithm>
#include <cmath>

#include "covey/detail/equations/margins.hpp"
#include "covey/detail/models/features.hpp"

namespace covey::equations {
namespace {

class SwitchFinder {
 public:
  SwitchFinder(Graph& graph, const ModelFunctions& model)
      : graph_(graph),
        model_(model),
        variations_(graph, model.derivatives),
        images_(graph.size()),
        is_held_row_(graph.size()) {}

  ModelFunctions find(const std::vector<int>& reduced) && {
    NodeIds results = model_.derivatives;
    for (const int helper : reduced) results.push_back(model_.helpers[helper]);
    const NodeIds order = needed_for(graph_, results, Reach::moving_nodes);
    can_unfreeze_ = std::ranges::any_of(order, [&](NodeId id) { return graph_[id].has_limited_domain(); });
    for (const NodeId id : order) images_[id] = image_of(id);
    if (model_.modes.empty()) return std::move(model_);
    for (NodeId& slope : model_.derivatives) slope = images_[slope].guarded;
    for (const int helper : reduced) {
      const Image image = images_[model_.helpers[helper]];
      model_.helpers[helper] = image.guarded;
      model_.watches.helpers[helper] = variations_[image.held].form;
    }
    add_switch_times();
    return std::move(model_);
  }

 private:
  /// A node with its switches held, and the same unless the sample is unfrozen.
  struct Image {
    NodeId held = 0, guarded = 0;
  };

  Image applied(std::string_view name, Image a, Image b, Image c) {
    return {graph_.plain(name, a.held, b.held, c.held), graph_.plain(name, a.guarded, b.guarded, c.guarded)};
  }
  Image applied(std::string_view name, Image a) { return applied(name, a, a, a); }

  Image image_of(NodeId id) {
    const Node node = graph_[id];
    if (node.operation == nullptr || !node.moves || node.is_smooth) return {id, id};
    if (node.is("table entry") && is_held_row_[node.operand_slots[0]]) return hold(id);
    const auto [a, b, c] = node.operand_slots;
    const Image same = applied(node.operation->name, images_[a], images_[b], images_[c]);
    const Variation variation = variations_[same.held];
    if (variation.is_still) return same;
    if (is_inequality(node)) return hold_inequality(id);
    if (node.is("floor") || node.is("ceil")) return hold_whole_number(id);
    if (node.is("table row")) return hold_row(id);
    return variation.uses_states ? same : hold_corner(node, same);
  }

  NodeId add_mode(NodeId present) {
    model_.present_modes.push_back(present);
    return model_.modes.emplace_back(graph_.input(Node::Kind::mode, static_cast<int>(model_.modes.size())));
  }

  Image hold(NodeId present) {
    static_assert(unfrozen_mode == 0);
    const NodeId zero = graph_.constant(0);
    if (model_.modes.empty()) add_mode(zero);
    const NodeId mode = add_mode(present);
    if (!can_unfreeze_) return {mode, mode};
    return {mode, graph_.plain("if", graph_.plain("!=", model_.modes[unfrozen_mode], zero), present, mode)};
  }

  /// It is the switch of the last `modes` that were added.
  void watch(NodeId distance, NodeId fires_at_zero, int modes = 1) {
    const Variation variation = variations_[distance];
    if (variation.form == Form::straight && !variation.uses_states) timed_.push_back(distance);
    model_.conditions.push_back(raised_at_zero(graph_, distance, fires_at_zero));
    const auto end = static_cast<int>(model_.modes.size());
    model_.watches.conditions.push_back({Trigger::when, variation.form, end - modes, end});
  }

  /// x must stay between two bounds, of which one belongs to the range.
  void watch_range(NodeId x, NodeId low, NodeId high, bool includes_low, int modes = 1) {
    const NodeId below = graph_.plain("-", low, x);
    watch(below, graph_.constant(includes_low ? 0 : 1, true), modes);
    const NodeId above = graph_.plain("-", x, high);
    watch(above, graph_.constant(includes_low ? 1 : 0, true), modes);
  }

  Image hold_test(NodeId present, Image left, Image right) {
    const Node test = graph_[present];
    const NodeId zero = graph_.constant(0);
    const Image holds = applied("!=", hold(graph_.as_number(present)), {zero, zero}, {});
    const NodeId excess = excess_of(graph_, test, left.held, right.held);
    const NodeId distance = graph_.plain("if", holds.held, graph_.plain("negative", excess), excess);
    watch(distance, test.is("<") || test.is(">") ? holds.held : graph_.plain("not", holds.held));
    return holds;
  }

  Image hold_inequality(NodeId id) {
    const auto [left, right, unused] = graph_[id].operand_slots;
    return hold_test(id, images_[left], images_[right]);
  }

  Image hold_whole_number(NodeId id) {
    const bool is_floor = graph_[id].is("floor");
    const Image whole = hold(id);
    const NodeId other = graph_.plain("+", whole.held, graph_.constant(is_floor ? 1 : -1));
    watch_range(images_[graph_[id].operand_slots[0]].held, is_floor ? whole.held : other,
                is_floor ? other : whole.held, is_floor);
    return whole;
  }

  /// Its entries are held in its place, so that a step reads no table.
  Image hold_row(NodeId id) {
    is_held_row_[id] = true;
    const NodeId low = hold(graph_.plain("table entry", id, graph_.constant(0))).held;
    const NodeId high = hold(graph_.plain("table entry", id, graph_.constant(1))).held;
    watch_range(images_[graph_[id].operand_slots[0]].held, low, high, true, 2);
    return {id, id};
  }

  Image hold_corner(const Node& node, Image otherwise) {
    const auto [a, b, unused] = node.operand_slots;
    if (node.is("abs")) {
      const NodeId zero = graph_.constant(0);
      const Image is_below = hold_test(graph_.plain("<", a, zero), images_[a], {zero, zero});
      return applied("if", is_below, applied("negative", images_[a]), images_[a]);
    }
    if (!node.is("min") && !node.is("max")) return otherwise;
    const NodeId takes_second = graph_.plain(node.is("min") ? ">" : "<", a, b);
    return applied("if", hold_test(takes_second, images_[a], images_[b]), images_[b], images_[a]);
  }

  /// A straight function of the time alone.
  struct Line {
    NodeId at_zero = 0, slope = 0;
  };

  Line line_of(NodeId id, const std::vector<Line>& lines) {
    const Node node = graph_[id];
    const NodeId zero = graph_.constant(0);
    if (variations_[id].is_still) return {id, zero};
    if (node.kind == Node::Kind::time) return {zero, graph_.constant(1)};
    const auto [first, second, third] = node.operand_slots;
    const auto [a, b, c] = std::array{lines[first], lines[second], lines[third]};
    const NodeId at_zero = graph_.exact(*node.operation, {a.at_zero, b.at_zero, c.at_zero});
    if (node.is("if")) return {at_zero, graph_.plain("if", first, b.slope, c.slope)};
    if (node.is("/")) return {at_zero, graph_.plain("/", a.slope, second)};
    if (!node.is("*") && !node.is("fma"))
      return {at_zero, graph_.exact(*node.operation, {a.slope, b.slope, 0})};
    const bool scales_second = variations_[first].is_still;
    return {at_zero, graph_.exact(*node.operation, {scales_second ? first : a.slope,
                                                    scales_second ? b.slope : second, c.slope})};
  }

  /// Where the straight ones reach zero, so that steps can land there.
  void add_switch_times() {
    std::vector<Line> lines(graph_.size());
    for (const NodeId id : needed_for(graph_, timed_, Reach::moving_nodes)) lines[id] = line_of(id, lines);
    const NodeId zero = graph_.constant(0);
    const NodeIds never{graph_.constant(HUGE_VAL), graph_.constant(-HUGE_VAL)};
    model_.switch_times = never;
    for (const NodeId distance : timed_) {
      const auto [at_zero, slope] = lines[distance];
      const NodeId root = graph_.plain("/", graph_.plain("negative", at_zero), slope);
      for (const int way : {0, 1}) {
        const NodeId lies_that_way = graph_.plain(way == 0 ? ">" : "<", slope, zero);
        const NodeId time = graph_.plain("if", lies_that_way, root, never[way]);
        model_.switch_times[way] = graph_.plain(way == 0 ? "min" : "max", model_.switch_times[way], time);
      }
    }
  }

  Graph& graph_;
  ModelFunctions model_;
  Variations variations_;
  std::vector<Image> images_;
  std::vector<bool> is_held_row_;
  NodeIds timed_;  ///< the distances that are straight in the time alone
  bool can_unfreeze_ = false;
};

}  // namespace

bool has_moving_switch(const Graph& graph, const NodeIds& derivatives) {
  std::vector<bool> has_input(graph.size());
  for (const NodeId id : needed_for(graph, derivatives, Reach::all_nodes)) {
    const Node& node = graph[id];
    has_input[id] = node.kind == Node::Kind::state || node.kind == Node::Kind::parameter ||
                    std::ranges::any_of(node.operands(), [&](NodeId operand) { return has_input[operand]; });
    const bool may_jump = is_inequality(node) || node.is("floor") || node.is("ceil") || node.is("table row");
    if (may_jump && node.moves && !node.is_smooth && has_input[id]) return true;
  }
  return false;
}

ModelFunctions with_held_switches(Graph& graph, const ModelFunctions& model,
                                  const std::vector<int>& reduced) {
  return SwitchFinder(graph, model).find(reduced);
}

}  // namespace covey::equations
