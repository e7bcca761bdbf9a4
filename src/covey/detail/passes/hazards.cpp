#include "covey/detail/passes/hazards.hpp"

#include "covey/detail/models/features.hpp"
#include "covey/detail/passes/hazard_finder.hpp"
#include "covey/detail/passes/rewriting.hpp"

namespace covey::passes {
namespace {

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
  // The noise is known at the end. Towards the top of a parabola it falls as the root of the value.
  constexpr double least_share = 1e-8;
  const Traced share = select(clearance_of(value) < abs(value.end), clearance_of(value) / abs(value.end), 1);
  const Traced noise = value.noise * sqrt(max(share, least_share));
  return 0 < steepness && max(clearance_of(value), noise) < doubt * beyond_nearer_end;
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

/// A pulse such as s exp(-s) is 0 where it starts, and may be over before the next point of the step.
Traced share_above_cliff(const StepValue& value) {
  constexpr double most_fall = 4;
  constexpr double largest_that_matters = 20;
  const Traced fall = abs(value.end - value.start);
  const Traced is_steep =
      abs(max(value.start, value.end)) < largest_that_matters && most_fall + value.noise < fall;
  return select(is_steep, select(value.end < value.start, halved * most_fall / fall, halved), 1);
}

/// A state may rest a little beyond the edge, where the root counts as 0. One that moves on has left the
/// domain.
Traced share_within_edge(const StepValue& value, const Traced& is_used) {
  constexpr double on_arrival = 0.125;
  constexpr double at_rest = 4;
  constexpr double least = 0.2;
  const Traced depth = select(value.start < 0, at_rest, on_arrival) * value.noise;
  const Traced share = fma(halved, depth, value.start) / (value.start - value.end);
  return select(0 < is_used && value.end < -depth,
                -select(least < share && share < 1, min(share, 0.9), least), 1);
}

/// The root of what is beyond the edge is not taken at all, so that its derivative is no NaN either.
NodeId with_zero_beyond_edge(Graph& graph, NodeId root) {
  const Node node = graph[root];
  const Traced base(graph, node.operand_slots[0]);
  const Traced is_beyond = has_edge(graph, root) && base < 0;
  const NodeId inside =
      graph.exact(*node.operation, {select(is_beyond, 1, base).in(graph), node.operand_slots[1], 0});
  return select(is_beyond, 0, Traced(graph, inside)).in(graph);
}

Traced safe_share_of(const Hazard& hazard, const StepValues& values) {
  using enum Hazard::Kind;
  const StepValue value = values[hazard.value];
  if (hazard.kind == cliff) return share_above_cliff(value);
  if (hazard.kind == edge) return share_within_edge(value, values[hazard.is_used].end);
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
  equations::Variations variations(graph, model.derivatives);
  const std::set<Hazard> hazards = hazards_of(graph, variations, model, reduced);
  if (hazards.empty()) return;

  NodeIds watched;
  std::set<NodeId> roots;
  for (const Hazard& hazard : hazards) {
    watched.push_back(hazard.value);
    if (hazard.numerator != no_node) watched.push_back(hazard.numerator);
    if (hazard.root == no_node) continue;
    watched.push_back(hazard.is_used);
    roots.insert(hazard.root);
  }
  model.probes = graph.new_arguments(probe_count * (1 + static_cast<int>(model.derivatives.size())));
  StepValues values(graph, variations, model.probes);
  values.evaluate(watched);
  Traced share = 1;
  for (const Hazard& hazard : hazards) share = min(share, safe_share_of(hazard, values));
  model.safe_share = share.in(graph);
  if (roots.empty()) return;
  rewrite_functions(graph, model, Reach::moving_nodes, [&](NodeId old, NodeId copy) {
    return roots.contains(old) ? with_zero_beyond_edge(graph, copy) : copy;
  });
}

}  // namespace covey::passes
