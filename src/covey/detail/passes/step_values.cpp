#include "covey/detail/passes/step_values.hpp"

#include <cmath>
#include <numbers>

#include "covey/detail/models/features.hpp"

namespace covey::passes {

NodeId unscaled(const Graph& graph, equations::Variations& variations, NodeId id) {
  while (true) {
    const Node& node = graph[id];
    const auto [a, b, unused] = node.operand_slots;
    const bool scales = node.is("*") || node.is("/");
    if (node.is("negative") || (scales && variations[b].is_still)) {
      id = a;
    } else if (node.is("*") && variations[a].is_still) {
      id = b;
    } else {
      return id;
    }
  }
}

bool is_square(const Graph& graph, equations::Variations& variations, const Node& node) {
  if (!node.is("*") && !node.is("fma")) return false;
  const auto [a, b, unused] = node.operand_slots;
  return !variations[a].is_still && unscaled(graph, variations, a) == unscaled(graph, variations, b);
}

Traced changes_sign(const Traced& a, const Traced& b) { return min(a, b) < 0 && 0 < max(a, b); }

void StepValues::evaluate(const NodeIds& nodes) {
  images_.resize(graph_.size());
  for (const NodeId id : needed_for(graph_, nodes, Reach::moving_nodes)) {
    const Node node = graph_[id];
    if (variations_[id].is_still) {
      images_[id] = {id, id, {id, id}};
    } else {
      images_[id] = node.operation != nullptr ? of_operation(node) : of_input(node);
    }
  }
}

StepValue StepValues::operator[](NodeId id) const {
  // The nudges of several states may partly cancel, and an error may be a few tolerances.
  constexpr int margin = 8;
  const auto& [end, nudged, inner] = images_[id];
  const auto value = [&](NodeId node) { return Traced(graph_, node); };
  const Traced noise = margin * abs(value(nudged) - value(end));
  return {value(id), value(end), {value(inner[0]), value(inner[1])}, select(noise < HUGE_VAL, noise, 0)};
}

StepValues::Images StepValues::of_input(const Node& node) const {
  const auto states = static_cast<int>(probes_.size()) / probe_count - 1;
  const auto at = [&](Probe probe) {
    return probes_[node.kind == Node::Kind::time ? probe : probe_count + probe * states + node.index];
  };
  return {at(end_probe), at(nudged_probe), {at(middle_probe), at(middle_probe)}};
}

StepValues::Images StepValues::of_operation(const Node& node) {
  const auto [a, b, c] = node.operand_slots;
  Images images{graph_.exact(*node.operation, {images_[a].end, images_[b].end, images_[c].end}),
                graph_.exact(*node.operation, {images_[a].nudged, images_[b].nudged, images_[c].nudged})};
  for (const int which : {0, 1})
    images.inner.at(which) = graph_.exact(*node.operation, inner_operands(node, which));
  return images;
}

std::array<NodeId, 3> StepValues::inner_operands(const Node& node, int which) {
  using std::numbers::pi;
  std::array<NodeId, 3> operands = node.operand_slots;
  for (NodeId& operand : operands) operand = images_[operand].inner.at(which);
  const auto [a, b, unused] = node.operand_slots;
  if (node.is("abs") || node.is("cosh") || node.is("hypot") || is_square(graph_, variations_, node))
    operands[0] = nearest_to_zero(a, which).in(graph_);
  if (node.is("hypot")) operands[1] = nearest_to_zero(b, which).in(graph_);
  if (node.is("sin") || node.is("cos"))
    operands[0] = nearest_to_crest(a, (node.is("sin") ? pi / 2 : 0) + which * pi, which).in(graph_);
  return operands;
}

Traced StepValues::nearest_to_zero(NodeId id, int which) const {
  const StepValue value = (*this)[id];
  const Traced& inner = value.inner.at(which);
  if (variations_[id].is_still) return inner;
  return select(changes_sign(value.start, value.end) || changes_sign(value.start, inner), 0, inner);
}

Traced StepValues::nearest_to_crest(NodeId angle, double crest, int which) const {
  constexpr double turn = 2 * std::numbers::pi;
  const StepValue value = (*this)[angle];
  const Traced turns = floor(fma(value.start + value.end, 0.5 / turn, 0.5 - crest / turn));
  const Traced nearest = fma(turns, turn, crest);
  return select(changes_sign(value.start - nearest, value.end - nearest), crest, value.inner.at(which));
}

}  // namespace covey::passes
