#include "covey/detail/equations/suitability.hpp"

#include <fmt/format.h>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/ensemble/compatibility.hpp"
#include "covey/detail/equations/halves.hpp"
#include "covey/detail/equations/switches.hpp"

namespace covey::equations {
namespace {

struct NoiseKind {
  bool is_additive = true;  ///< no factor uses a state
  bool is_diagonal = true;  ///< no factor uses a state that another process drives
};

NoiseKind kind_of_noise(const Graph& graph, const ModelFunctions& model) {
  // By node: the one process that drives the states in it.
  enum : std::int8_t { no_state = -3, no_process = -2, several = -1 };
  const auto merged = [](int a, int b) {
    return a >= several && b >= several && a != b ? several : std::max(a, b);
  };
  std::vector<int> of_state(model.derivatives.size(), no_process);
  NodeIds factors;
  for (const NoiseTerm& term : model.noise) {
    of_state[term.state] = merged(of_state[term.state], term.process);
    factors.push_back(term.factor);
  }
  std::vector<int> drivers(graph.size(), no_state);
  for (const NodeId id : needed_for(graph, factors, Reach::moving_nodes)) {
    if (graph[id].kind == Node::Kind::state) drivers[id] = of_state[graph[id].index];
    for (const NodeId operand : graph[id].operands()) drivers[id] = merged(drivers[id], drivers[operand]);
  }
  NoiseKind kind;
  for (const NoiseTerm& term : model.noise) {
    kind.is_additive = kind.is_additive && drivers[term.factor] == no_state;
    kind.is_diagonal = kind.is_diagonal && merged(drivers[term.factor], term.process) == term.process;
  }
  return kind;
}

std::string objection_to_noise(const Equations& model, Scheme scheme) {
  const auto [is_additive, is_diagonal] = kind_of_noise(model.graph(), model.functions(false));
  std::string objection = objection_to(Trait::noise, {.scheme = scheme}, model.layout());
  if (scheme == Scheme::sra1 && !is_additive)
    objection = "sra1 is for additive noise, and here a state multiplies the noise";
  if (scheme == Scheme::milstein && !is_diagonal)
    objection =
        "milstein is for diagonal noise, and here one noise is multiplied by a state that another drives";
  if (objection.empty()) return "";
  return objection + "; take " +
         (is_additive   ? "sra1 or euler"
          : is_diagonal ? "milstein or euler"
                        : "euler");
}

/// What would need the rate at which a state changes; empty if nothing does.
std::string need_of_rates(const Equations& model, const Names& inputs) {
  const Layout& layout = model.layout();
  const ModelFunctions& parts = model.functions(false);
  if (contains(inputs, "t0") || contains(inputs, "t_end")) return "by t0 or t_end";
  if (!parts.conditions.empty()) return "through stops and crossings";
  for (const Output& output : layout.outputs) {
    using enum Reduction;
    if (output.reduction != none && output.reduction != integral && output.reduction != mean)
      return "of " + in_quotes(output.name);
  }
  NodeIds times;
  for (const EventNodes& event : parts.events) times.push_back(event.time);
  if (parts.reductions_from != no_node) times.push_back(parts.reductions_from);
  for (const NodeId id : needed_for(model.graph(), times, Reach::all_nodes)) {
    const Node& node = model.graph()[id];
    if (node.kind == Node::Kind::parameter && node.index < std::ssize(layout.parameters) &&
        contains(inputs, layout.parameters[node.index]))
      return fmt::format("by {}, which sets a time", in_quotes(layout.parameters[node.index]));
  }
  NodeIds sides = parts.derivatives;
  for (const NoiseTerm& term : parts.noise) sides.push_back(term.factor);
  for (const int helper : layout.reduced_helpers()) sides.push_back(parts.helpers[helper]);
  return has_moving_switch(model.graph(), sides) ? "through a switch that moves with the inputs" : "";
}

}  // namespace

Scheme best_method_for_noise(const Equations& model) {
  const auto [is_additive, is_diagonal] = kind_of_noise(model.graph(), model.functions(false));
  if (is_additive) return Scheme::sra1;
  return is_diagonal ? Scheme::milstein : Scheme::euler;
}

std::string objection_to_method(const Equations& model, Scheme scheme) {
  const Layout& layout = model.layout();
  if (layout.steady.exist() && !facts_of(scheme).is_adaptive)
    return objection_to(Trait::steady_states, {.scheme = scheme}, layout);
  if (!layout.processes.empty()) return objection_to_noise(model, scheme);
  if (std::string objection = objection_to(Trait::algebraic_states, {.scheme = scheme}, layout);
      layout.algebraic_states > 0 && !objection.empty())
    return objection;
  if (facts_of(scheme).is_adaptive && layout.switch_conditions > limits::switches) {
    return fmt::format(
        "{} looks at every switch in each step, and {} are beyond the limit of {}; a table's rows, and "
        "floor or ceil, count as two. One table can often replace many comparisons",
        name_of(scheme), count_text(layout.switch_conditions), count_text(limits::switches));
  }
  if (!is_symplectic(scheme)) return "";
  const Halves halves = halves_of(model.graph(), model.derivatives());
  if (!halves.is_kicked.empty()) return "";
  return fmt::format(
      "{} needs a separable model: two halves of the states, such as positions and velocities, whose right "
      "sides use only the other half. {}' rules that out; take another method, such as dop853",
      name_of(scheme), layout.states[halves.first_misfit]);
}

std::string objection_to_derivatives(const Equations& model, const Names& inputs) {
  if (model.layout().steady.exist() && (contains(inputs, "t0") || contains(inputs, "t_end")))
    return refusal_of(Trait::steady_states, Trait::sensitivities_by_times);
  for (const std::string& input : inputs) {
    if (model.subject_values().contains(input))
      return fmt::format("there are no derivatives by {}, which the records give", in_quotes(input));
  }
  const bool is_noisy = !model.layout().processes.empty();
  if (inputs.empty() || (!is_noisy && model.layout().algebraic_states == 0)) return "";
  const std::string need = need_of_rates(model, inputs);
  if (need.empty()) return "";
  return fmt::format("with {} there are no derivatives {}; compare two runs{}",
                     is_noisy ? "noise" : "algebraic states", need, is_noisy ? " with the same seed" : "");
}

std::string doubt_of_gradient(const Equations& model, Scheme scheme) {
  if (facts_of(scheme).is_adaptive || !has_moving_switch(model.graph(), model.derivatives())) return "";
  return "the equations have a switch whose time moves with the inputs. If a right side jumps there, this "
         "gradient lacks that shift: use an adaptive method, which includes it";
}

void require_suitable(const Equations& model, Scheme scheme, const Names& inputs) {
  for (const std::string& objection :
       {objection_to_method(model, scheme), objection_to_derivatives(model, inputs)}) {
    if (!objection.empty()) throw InputError(objection);
  }
}

}  // namespace covey::equations
