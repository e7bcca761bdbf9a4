#include "covey/passes/model_graph.hpp"

#include "covey/models/builtin.hpp"
#include "covey/passes/forward_mode.hpp"

namespace covey::passes {
namespace {

/// A model calls its functions by their qualified names, which know Dual but not Traced.
using Recorded = Dual<Traced>;

template <class Values>
Values recorded_inputs(Graph& graph, Node::Kind kind) {
  Values values;
  for (int k = 0; k < Values::size; ++k) values[k] = {Traced(graph, graph.input(kind, k)), 0};
  return values;
}

template <int N>
NodeIds recorded_nodes(Graph& graph, const Vec<Recorded, N>& values) {
  NodeIds ids(N);
  for (int k = 0; k < N; ++k) ids[k] = values[k].value.in(graph);
  return ids;
}

template <class M>
void record(const M& source, ModelGraph& model) {
  using namespace model_parts;
  Graph& graph = model.graph;
  const auto p = recorded_inputs<Parameters<M, Recorded>>(graph, Node::Kind::parameter);
  const auto y = recorded_inputs<State<M, Recorded>>(graph, Node::Kind::state);
  const Recorded t(Traced(graph, model.time()), 0);
  const auto c = constants(source, p);
  model.parameters = p.size;
  model.own_states = y.size;
  model.slopes = recorded_nodes(graph, derivative(source, t, y, c));
  model.starts.assign(y.size, no_node);
  if constexpr (DerivesStates<M>) model.starts = recorded_nodes(graph, M::initial_state(p));
  if constexpr (HasStops<M>) model.conditions = recorded_nodes(graph, source.conditions(t, y, c));
  model.stops = stop_count<M>;
  model.watches = watches_of<M>();
}

NodeIds stop_values(const ModelGraph& model) {
  return {model.conditions.begin(), model.conditions.begin() + model.stops};
}

/// At a located stop the condition stays zero as an input moves, so the stop's time shifts, and the state
/// with it. `by_inputs` has the conditions' tangents in each direction.
void add_shifts(ModelGraph& model, const std::vector<Row>& by_inputs) {
  Graph& graph = model.graph;
  const int own = model.own_states;
  const NodeIds states = model.state_inputs();
  const Row rates = traced(graph, model.slopes);
  std::vector<ForwardMode::Seed> onward{{model.time(), 1}};
  for (int k = 0; k < own; ++k) onward.push_back({states[k], rates[k]});
  const Row by_time =
      ForwardMode(graph, stop_values(model), Reach::moving_nodes, ForwardMode::Quotients::divided)
          .dense(onward);

  model.stop_number = graph.new_arguments(1)[0];
  const Traced stop(graph, model.stop_number);
  const Traced has_fired = 0 < stop;
  Row y = traced(graph, states);
  for (int d = 0; d < model.directions; ++d) {
    Traced& shift = y[(1 + model.directions) * own + d];
    for (int k = 0; k < model.stops; ++k) {
      const Traced of_stop = Traced::apply("chain rule", -1 / by_time[k], by_inputs[d][k]);
      shift = select(stop == k + 1, of_stop, shift);
    }
    for (int k = 0; k < own; ++k) {
      Traced& tangent = y[(1 + d) * own + k];
      tangent = select(has_fired, fma(rates[k], shift, tangent), tangent);
    }
  }
  model.shifted = nodes_of(graph, y);
}

}  // namespace

ModelGraph graph_of(const Equations& equations, bool holds_switches) {
  return {equations.functions(holds_switches), equations.graph(),
          static_cast<int>(equations.layout().parameters.size()), equations.starts(),
          static_cast<int>(equations.stops().size())};
}

ModelGraph graph_of_builtin(const std::string& name) {
  ModelGraph model;
  for_each_builtin_model([&](std::string_view candidate, const auto& source) {
    if (candidate == name) record(source, model);
  });
  return model;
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
  ForwardMode forward(graph, concatenated(concatenated(model.slopes, starts), stop_values(model)),
                      Reach::all_nodes, ForwardMode::Quotients::by_reciprocal);

  std::vector<Row> of_conditions;
  for (int d = 0; d < model.directions; ++d) {
    std::vector<ForwardMode::Seed> seeds;
    seeds.reserve(own + 1);
    for (int k = 0; k < own; ++k) seeds.push_back({states[k], Traced(graph, states[(1 + d) * own + k])});
    if (inputs[d] >= own) seeds.push_back({graph.input(Node::Kind::parameter, inputs[d] - own), 1});
    const Row tangents = forward.dense(seeds);
    for (int k = 0; k < own; ++k) {
      model.slopes.push_back(tangents[k].in(graph));
      model.starts.push_back((Traced(inputs[d] == k ? 1 : 0) + tangents[own + k]).in(graph));
    }
    of_conditions.emplace_back(tangents.end() - model.stops, tangents.end());
  }
  if (model.stops == 0) return;
  model.slopes.insert(model.slopes.end(), model.directions, zero);
  model.starts.insert(model.starts.end(), model.directions, zero);
  add_shifts(model, of_conditions);
}

}  // namespace covey::passes
