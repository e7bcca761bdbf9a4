#include "covey/detail/equations/steady.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/base/error.hpp"

namespace covey::equations {
namespace {

/// A period that is given must be above 0, since 0 stands for a rest.
NodeId period_of(const Amount& given, Scope& scope, Graph& graph) {
  const NodeId period = amount_of(given, scope, graph);
  if (graph[period].is_constant() && !(graph[period].value > 0 && std::isfinite(graph[period].value)))
    throw InputError(
        fmt::format("the period of a steady state is finite and above 0, not {}", graph[period].value));
  return graph.plain("if", graph.plain(">", period, graph.constant(0)), period, graph.constant(NAN));
}

std::vector<std::uint8_t> roles_of(const Draft& draft) {
  const NodeIds& derivatives = draft.model.derivatives;
  std::vector<std::uint8_t> roles(derivatives.size());
  for (std::size_t k = 0; k < roles.size(); ++k) {
    const Node& derivative = draft.graph[derivatives[k]];
    const bool is_still = derivative.is_constant() && derivative.value == 0;
    if (!is_still && !draft.layout.is_algebraic(k)) roles[k] = may_be_pushed | only_accumulates;
  }
  for (const NodeId id : needed_for(draft.graph, derivatives, Reach::moving_nodes)) {
    if (draft.graph[id].kind == Node::Kind::state) roles[draft.graph[id].index] &= ~only_accumulates;
  }
  return roles;
}

}  // namespace

void Draft::substitute(const std::map<NodeId, NodeId>& replacements, bool with_times) const {
  if (replacements.empty()) return;
  // Each with the form that is watched of it, if any.
  std::vector<std::pair<NodeId*, Form*>> results;
  for (NodeId& id : model.derivatives) results.emplace_back(&id, nullptr);
  for (NoiseTerm& term : model.noise) results.emplace_back(&term.factor, nullptr);
  for (std::size_t k = 0; k < model.conditions.size(); ++k)
    results.emplace_back(&model.conditions[k], &model.watches.conditions[k].form);
  for (std::size_t k = 0; k < model.helpers.size(); ++k)
    results.emplace_back(&model.helpers[k], &model.watches.helpers[k]);
  for (EventNodes& event : model.events) {
    for (NodeId& id : event.after) results.emplace_back(&id, nullptr);
    if (with_times) results.emplace_back(&event.time, nullptr);
  }
  if (with_times && model.reductions_from != no_node) results.emplace_back(&model.reductions_from, nullptr);
  NodeIds before;
  std::ranges::transform(results, std::back_inserter(before),
                         [](const auto& result) { return *result.first; });
  const NodeIds after = graph.substituted(before, replacements);
  const bool makes_some_move = std::ranges::any_of(
      replacements, [&](const auto& pair) { return !graph[pair.first].moves && graph[pair.second].moves; });
  for (std::size_t k = 0; k < results.size(); ++k) {
    *results[k].first = after[k];
    if (makes_some_move && after[k] != before[k] && results[k].second != nullptr)
      *results[k].second = Form::any;
  }
}

NodeId Draft::input(SettlingRow row) const {
  return graph.input(Node::Kind::parameter, static_cast<int>(layout.parameters.size()) + row);
}

NodeId Draft::is_in(Rehearsal rehearsal) const {
  return graph.plain("==", input(rehearsal_row), graph.constant(rehearsal));
}

SteadyBuilder::SteadyBuilder(const std::vector<StopText>& stops, const ModelExtras& extras, Scope& scope,
                             Graph& graph)
    : start_(extras.steady_start), stop_period_(no_node), start_period_(no_node) {
  for (int number = 1; const StopText& stop : stops) {
    if (stop.is_steady && (stop_ > 0 || extras.records)) {
      throw InputError(fmt::format("the stop {} waits for a steady state, which {}", in_quotes(stop.name),
                                   stop_ > 0 ? "only one stop can" : "a run with records cannot"));
    }
    if (stop.is_steady && !stop.condition.text.empty())
      stop_period_ = period_of(stop.condition, scope, graph);
    stop_ = stop.is_steady ? number : stop_;
    ++number;
  }
  if (!start_) return;
  if (start_->period) start_period_ = period_of(*start_->period, scope, graph);
  for (const auto& [name, value] : start_->values) other_values_[name] = amount_of(value, scope, graph);
}

void SteadyBuilder::use_other_values(const Draft& draft) const {
  Graph& graph = draft.graph;
  const Names& parameters = draft.layout.parameters;
  std::map<NodeId, NodeId> at_first;
  std::map<NodeId, NodeId> until_steady;
  for (const auto& [name, other] : other_values_) {
    const auto found = std::ranges::find(parameters, name);
    if (found == parameters.end())
      throw InputError("steady_start.values: " + unknown_name("parameter", name, parameters));
    const NodeId own = graph.input(Node::Kind::parameter, static_cast<int>(found - parameters.begin()));
    at_first[own] = other;
    until_steady[own] = graph.plain("if", draft.is_in(rehearsal_of_start), other, own);
  }
  draft.substitute(until_steady, true);
  NodeIds starts = draft.starts;
  std::erase(starts, no_node);
  if (!at_first.empty()) starts = graph.substituted(starts, at_first);
  for (auto next = starts.begin(); NodeId & start : draft.starts)
    start = start != no_node ? *next++ : no_node;
}

void SteadyBuilder::finish(const Draft& draft, const std::optional<PauseNodes>& pauses) const {
  SteadyStates& steady = draft.layout.steady;
  steady = {stop_,
            start_.has_value(),
            start_ && start_->tests_stability,
            pauses.has_value(),
            static_cast<int>(draft.model.helpers.size()),
            pauses ? pauses->cycle_events : 0};
  if (!steady.exist()) return;
  keep_rehearsals_apart(draft);
  steady.roles = roles_of(draft);
  const PauseNodes next = pauses.value_or(PauseNodes{no_node, no_node, no_node, 0});
  for (const NodeId helper : {stop_period_, start_period_, next.time, next.period, next.adds}) {
    draft.model.helpers.push_back(helper != no_node ? helper : draft.graph.constant(0));
    draft.model.watches.helpers.push_back(Form::straight);
    draft.layout.helpers.emplace_back("a steady state's setting");
  }
}

/// No stop fires in a rehearsal. The way to a rest at the start, or to a steady-state dose, has none of the
/// scheduled events, and the first also has the time stand still.
void SteadyBuilder::keep_rehearsals_apart(const Draft& draft) const {
  Graph& graph = draft.graph;
  ModelFunctions& model = draft.model;
  const bool starts_at_rest = start_ && !start_->period;
  const NodeId seeks_rest = starts_at_rest ? draft.is_in(rehearsal_of_start) : graph.constant(0, true);
  if (starts_at_rest) {
    const NodeId time = graph.input(Node::Kind::time);
    draft.substitute({{time, graph.plain("if", seeks_rest, draft.input(t0_row), time)}}, false);
  }
  const NodeId has_no_events = graph.plain("or", seeks_rest, draft.is_in(rehearsal_of_dose));
  for (std::size_t k = 0; k + draft.layout.steady.cycle_events < model.events.size(); ++k)
    model.events[k].time = graph.plain("if", has_no_events, graph.constant(HUGE_VAL), model.events[k].time);
  for (int k = 0; k < draft.layout.features().stops; ++k)
    model.conditions[k] =
        graph.plain("if", draft.is_in(no_rehearsal), model.conditions[k], graph.constant(-1));
}

}  // namespace covey::equations
