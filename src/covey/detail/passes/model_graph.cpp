#include "covey/detail/passes/model_graph.hpp"

#include <unordered_map>

#include "covey/detail/methods/sparse_pattern.hpp"
#include "covey/detail/passes/forward_mode.hpp"
#include "covey/detail/passes/hazards.hpp"
#include "covey/detail/passes/increments.hpp"
#include "covey/detail/passes/removable_zeros.hpp"
#include "covey/detail/passes/reverse_mode.hpp"
#include "covey/detail/passes/shared_rates.hpp"
#include "covey/detail/passes/sliding.hpp"

namespace covey::passes {
namespace {

/// How these values change along a sample's path.
Row rates_of(ModelGraph& model, const NodeIds& values) {
  const NodeIds states = model.state_inputs();
  std::vector<ForwardMode::Seed> onward{{model.time(), 1}};
  for (int k = 0; k < model.own_states; ++k)
    onward.push_back({states[k], Traced(model.graph, model.derivatives[k])});
  return ForwardMode(model.graph, values, Reach::moving_nodes, ForwardMode::Quotients::divided).dense(onward);
}

/// As Tangents::shifts_of_root. `by_inputs` has the causes' tangents in each direction.
void add_shifts(ModelGraph& model, const std::vector<Row>& by_inputs) {
  Graph& graph = model.graph;
  const Row by_time = rates_of(model, model.conditions);
  for (const Row& of_causes : by_inputs) {
    NodeIds& shifts = model.shifts_of_causes.emplace_back();
    for (int k = 0; k < std::ssize(of_causes); ++k) {
      Traced own = of_causes[k];
      if (k < std::ssize(by_time) && !own.is(0)) own = Traced::apply("chain rule", -1 / by_time[k], own);
      if (k < model.stops) own = select(by_time[k] == 0, NAN, own);
      shifts.push_back(own.in(graph));
    }
  }
}

using Seeds = std::vector<ForwardMode::Seed>;

/// The tangents of some results in many directions. Forward mode goes through the whole graph for each
/// direction. Where that would be costly and the results are few, each result's gradient is taken once
/// instead.
class TangentsOf {
 public:
  TangentsOf(ModelGraph& model, const NodeIds& results)
      : forward_(model.graph, results, Reach::all_nodes, ForwardMode::Quotients::by_reciprocal) {
    constexpr std::int64_t most_forward_nodes = 100'000;
    const std::int64_t directions = model.directions;
    if (4 * std::ssize(results) > directions || directions * model.graph.size() <= most_forward_nodes) return;
    const NodeIds inputs = concatenated(
        concatenated(inputs_of(model.graph, Node::Kind::state, model.own_states), model.parameter_inputs()),
        {model.time()});
    for (const NodeId input : inputs) columns_.emplace(input, columns_.size());
    for (const NodeId result : results)
      gradients_.push_back(
          pull_back(model.graph, {result}, {Traced(1)}, inputs, Row(inputs.size()), Reach::all_nodes));
  }

  Row along(const Seeds& seeds) {
    if (gradients_.empty()) return forward_.dense(seeds);
    Row tangents;
    for (const Row& gradient : gradients_) {
      Traced& sum = tangents.emplace_back();
      for (const auto& [input, tangent] : seeds) {
        const Traced& derivative = gradient[columns_.at(input)];
        if (derivative.is(0)) continue;
        const Traced term = tangent.is(1) ? derivative : Traced::apply("chain rule", derivative, tangent);
        sum = sum.is(0) ? term : sum + term;
      }
    }
    return tangents;
  }

 private:
  ForwardMode forward_;
  std::unordered_map<NodeId, std::size_t> columns_;
  std::vector<Row> gradients_;
};

void add_tangents_of_helpers(ModelGraph& model, const std::vector<Seeds>& directions) {
  TangentsOf tangents(model, model.helpers);
  Row rows;
  for (const Seeds& seeds : directions) rows = concatenated(std::move(rows), tangents.along(seeds));
  model.helper_tangents = nodes_of(model.graph, concatenated(rows, rates_of(model, model.helpers)));
}

void add_tangents_of_events(ModelGraph& model, std::vector<Seeds> directions) {
  Graph& graph = model.graph;
  model.shifts_of_event = graph.new_arguments(model.directions);
  for (int d = 0; d < model.directions; ++d)
    directions[d].push_back({model.time(), Traced(graph, model.shifts_of_event[d])});
  NodeIds results;
  for (const equations::EventNodes& event : model.events)
    results = concatenated(std::move(results), event.after);
  TangentsOf of_states(model, results);
  for (const Seeds& seeds : directions) {
    const NodeIds tangents = nodes_of(graph, of_states.along(seeds));
    for (auto next = tangents.begin(); equations::EventNodes & event : model.events) {
      event.after.insert(event.after.end(), next, next + model.own_states);
      next += model.own_states;
    }
  }
}

}  // namespace

ModelGraph graph_of(const Equations& equations, Scheme scheme, bool float32) {
  ModelGraph model{
      equations.functions(facts_of(scheme).is_adaptive), equations.graph(),
      static_cast<int>(equations.layout().parameters.size()) + equations.layout().steady.inputs(),
      equations.layout().features().stops, !equations.layout().stops.empty()};
  model.starts = equations.starts();
  const std::vector<int> reduced = equations.layout().reduced_helpers();
  if (!equations.is_recorded()) {
    if (facts_of(scheme).is_adaptive) guard_hazards(model.graph, model, reduced);
    fill_removable_zeros(model.graph, model, float32);
    allow_sliding(model.graph, model, float32);
    if (needs_jacobian(scheme) && model.states() >= fewest_sparse_states) share_rates(model.graph, model);
  }
  use_increments(model.graph, model, scheme, reduced);
  return model;
}

Row after_event(ModelGraph& model, const Traced& number, int first, int end) {
  Graph& graph = model.graph;
  const NodeIds before = model.state_inputs();
  Row after = traced(graph, before);
  for (int position = first; position < end; ++position) {
    const equations::EventNodes& event = model.events[position];
    const Traced is_this = end - first == 1 ? Traced(1) : number == position;
    for (std::size_t k = 0; k < event.after.size(); ++k) {
      if (event.after[k] != before[k]) after[k] = select(is_this, Traced(graph, event.after[k]), after[k]);
    }
  }
  return after;
}

NodeIds causes_of(const ModelGraph& model) {
  NodeIds causes = model.conditions;
  for (const equations::EventNodes& event : model.events) causes.push_back(event.time);
  if (model.reductions_from != no_node) causes.push_back(model.reductions_from);
  return causes;
}

void add_tangents(ModelGraph& model, const std::vector<int>& inputs) {
  if (inputs.empty()) return;
  Graph& graph = model.graph;
  const int own = model.own_states;
  model.directions = static_cast<int>(inputs.size());
  const NodeIds states = inputs_of(graph, Node::Kind::state, (1 + model.directions) * own);
  const NodeId zero = graph.constant(0);
  NodeIds starts = model.starts;
  std::ranges::replace(starts, no_node, zero);
  TangentsOf of_results(model, concatenated(concatenated(model.derivatives, starts), causes_of(model)));

  std::vector<Row> of_causes;
  std::vector<Seeds> directions(model.directions);
  for (int d = 0; d < model.directions; ++d) {
    Seeds& seeds = directions[d];
    seeds.reserve(own + 1);
    for (int k = 0; k < own; ++k) seeds.push_back({states[k], Traced(graph, states[(1 + d) * own + k])});
    if (inputs[d] >= own && inputs[d] < own + model.parameters)
      seeds.push_back({graph.input(Node::Kind::parameter, inputs[d] - own), 1});
    const Row tangents = of_results.along(seeds);
    for (int k = 0; k < own; ++k) {
      model.derivatives.push_back(tangents[k].in(graph));
      model.starts.push_back((Traced(inputs[d] == k ? 1 : 0) + tangents[own + k]).in(graph));
    }
    of_causes.emplace_back(tangents.begin() + own + own, tangents.end());
  }
  if (model.can_stop) {
    model.derivatives.insert(model.derivatives.end(), model.directions, zero);
    model.starts.insert(model.starts.end(), model.directions, zero);
  }
  if (!of_causes[0].empty()) add_shifts(model, of_causes);
  if (!model.helpers.empty()) add_tangents_of_helpers(model, directions);
  add_tangents_of_events(model, std::move(directions));
}

}  // namespace covey::passes
