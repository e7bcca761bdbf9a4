#include "covey/detail/equations/pulses.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "covey/detail/equations/tables.hpp"

namespace covey::equations {

PulseFinder::PulseFinder(const Equations& model) : graph_(model.graph()), held_(model.functions(true)) {
  if (held_.modes.empty()) return;
  std::vector<bool> uses_states(graph_.size());
  for (NodeId id = 0; id < graph_.size(); ++id) {
    const Node& node = graph_[id];
    uses_states[id] =
        node.kind == Node::Kind::state ||
        (node.kind == Node::Kind::mode && uses_states[held_.present_modes[node.index]]) ||
        std::ranges::any_of(node.operands(), [&](NodeId operand) { return uses_states[operand]; });
  }
  // A table that interpolates has no jumps, so its rows make no pulse.
  std::vector<bool> is_interpolated_row(graph_.size());
  for (const NodeId id : held_.present_modes) {
    if (GraphTable::is_knot(graph_, id)) is_interpolated_row[graph_[id].operand_slots[0]] = true;
  }
  // Those that only a reduction has are no matter for rk4.
  NodeIds present;
  for (const NodeId id : needed_for(graph_, held_.derivatives, Reach::moving_nodes)) {
    const Node& node = graph_[id];
    if (node.kind != Node::Kind::mode || uses_states[id] || !graph_[held_.present_modes[node.index]].moves)
      continue;
    const Node& source = graph_[held_.present_modes[node.index]];
    if (!source.is("table entry") || !is_interpolated_row[source.operand_slots[0]])
      modes_.push_back(node.index);
  }
  for (const NodeId id : held_.present_modes) {
    if (!uses_states[id]) present.push_back(id);
  }
  of_modes_ = needed_for(graph_, present, Reach::all_nodes);
  of_times_ = needed_for(graph_, held_.switch_times, Reach::all_nodes);
  for (const NodeId id : of_modes_) {
    if (graph_[id].kind == Node::Kind::parameter) parameters_.push_back(graph_[id].index);
  }
  for (std::size_t k = model.layout().first_switch(); k < held_.conditions.size(); ++k)
    has_curves_ = has_curves_ ||
                  (!uses_states[held_.conditions[k]] && held_.watches.conditions[k].form != Form::straight);
  values_.assign(graph_.size(), NAN);
}

void PulseFinder::evaluate(const NodeIds& order) {
  for (const NodeId id : order) {
    const Node& node = graph_[id];
    const auto [a, b, c] = node.operand_slots;
    if (node.is_constant()) values_[id] = node.value;
    if (node.kind == Node::Kind::time) values_[id] = time_;
    if (node.operation != nullptr) values_[id] = graph_.value_of(node, values_[a], values_[b], values_[c]);
  }
}

bool PulseFinder::settle(double t) {
  time_ = t;
  evaluate(of_modes_);
  const bool has_changed = std::ranges::any_of(modes_, [&](int k) {
    return std::islessgreater(values_[held_.modes[k]], values_[held_.present_modes[k]]);
  });
  for (std::size_t k = 0; k < held_.modes.size(); ++k)
    values_[held_.modes[k]] = values_[held_.present_modes[k]];
  evaluate(of_times_);
  return has_changed;
}

std::optional<Pulse> PulseFinder::find(const std::vector<double>& parameters, double t0, double t_end,
                                       double step, std::int64_t operations) {
  for (const NodeId id : of_modes_) {
    if (graph_[id].kind == Node::Kind::parameter) values_[id] = parameters[graph_[id].index];
  }
  // The times of a curve's switches are not known beforehand, so it is sampled.
  const double stride = has_curves_ ? step / 16 : HUGE_VAL;
  const auto [first, last] = std::minmax(t0, t_end);
  settle(first);
  double last_switch = first;
  const std::int64_t cost = std::ssize(of_modes_) + std::ssize(of_times_);
  for (double t = first; t < last && operations > 0; operations -= cost) {
    const double ahead = std::max(values_[held_.switch_times[0]], t);
    const double rounding = 8 * DBL_EPSILON * std::max(std::abs(t), step);
    t = std::min(ahead + std::max(rounding, 8 * DBL_EPSILON * std::abs(ahead)), t + stride);
    if (t >= last || !settle(t)) continue;
    const double length = t - last_switch;
    const bool is_short = length > 1000 * rounding && length + (has_curves_ ? stride : 1e-6 * step) < step;
    if (is_short) return Pulse{last_switch, length};
    last_switch = t;
  }
  return std::nullopt;
}

}  // namespace covey::equations
