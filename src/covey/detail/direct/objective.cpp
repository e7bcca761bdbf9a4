#include "covey/detail/direct/objective.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/ensemble/compatibility.hpp"
#include "covey/detail/equations/suitability.hpp"
#include "covey/detail/run/compile.hpp"

namespace covey {
namespace {

std::optional<Input> input_named(const Bindings& bindings, const std::string& name) {
  const auto found = bindings.inputs.find(name);
  return found != bindings.inputs.end() ? std::optional(found->second) : std::nullopt;
}

std::string objection_to_adjoint(const Objective& objective, const RunSpec& spec) {
  const Layout& layout = spec.layout;
  for (const Objective::Term& term : objective.terms) {
    if (term.column.role == Role::output &&
        layout.outputs[term.column.position - layout.events.size()].reduction != Reduction::none)
      return fmt::format("it cannot weigh the reduction {}", in_quotes(term.column.name));
  }
  return objection_to(Trait::adjoint, spec.method, layout);
}

/// Forward mode costs a little over a plain run for each input, and the adjoint about as much as this many.
constexpr std::size_t most_inputs_of_forward_mode = 6;

Objective::Route route_for(const Objective& objective, const Bindings& bindings, const RunSpec& spec) {
  using enum Objective::Route;
  if (spec.gradient_mode == GradientMode::forward) return forward;
  const bool is_linear =
      std::ranges::none_of(objective.terms, [](const auto& term) { return term.datum.has_value(); });
  if (is_linear && !bindings.outputs.contains(loss_name) && !contains(objective.by, "t0") &&
      !contains(objective.by, "t_end") && reverses_own_steps(spec.method, spec.layout))
    return fixed_step_reverse;
  const std::string objection = objection_to_adjoint(objective, spec);
  if (spec.gradient_mode == GradientMode::reverse && !objection.empty())
    throw InputError("solver.gradient_mode is reverse, but " + objection);
  const bool has_many_inputs = objective.by.size() > most_inputs_of_forward_mode ||
                               objective.by.size() * spec.layout.states.size() > limits::sensitivities;
  const bool reverses = spec.gradient_mode == GradientMode::reverse || has_many_inputs;
  return reverses && objection.empty() && !objective.by.empty() ? adjoint : forward;
}

}  // namespace

Objective::Objective(const Bindings& bindings, const RunSpec& spec) {
  for (const SchemaColumn& column : differentiable_columns(spec.layout)) {
    const std::optional<Input> datum = input_named(bindings, data_of(column.name));
    const Input weight = input_named(bindings, weight_of(column.name)).value_or(datum ? 1.0 : 0.0);
    const bool is_missing =
        datum && std::holds_alternative<double>(*datum) && std::isnan(std::get<double>(*datum));
    if (weight != Input(0.0) && !is_missing) terms.push_back({column, weight, datum});
  }
  for (const std::string& input : spec.layout.differentiable_inputs()) {
    if (bindings.outputs.contains(gradient_by(input))) by.push_back(input);
  }
  equations::require_suitable(spec.arithmetic(), spec.method.scheme, by);
  route = route_for(*this, bindings, spec);
}

RunSpec Objective::spec_for(RunSpec spec) const {
  if (route == Route::forward) spec.layout.sensitivities = by;
  // The adjoint goes back over the steps of one solution.
  if (route == Route::adjoint) spec.drop_refinement();
  spec.layout.saves_sensitivities = true;
  spec.layout.has_loss = false;
  validate(spec.layout);
  return spec;
}

std::array<codegen::Request, 2> Objective::requests_of_adjoint(const RunSpec& spec) const {
  codegen::Request forward = request_of(spec, Variant::automatic);
  // Only the watched kernels write a tape.
  forward.purpose.saves_times = forward.purpose.saves_times || !spec.method.is_adaptive();
  codegen::Request backward = forward;
  std::vector<int>& parameters = backward.adjoint_parameters.emplace();
  for (int k = 0; k < std::ssize(spec.layout.parameters); ++k) {
    if (contains(by, spec.layout.parameters[k])) parameters.push_back(k);
  }
  return {forward, backward};
}

void check_gradient(const RunSpec& spec) {
  if (const std::string objection = objection_to(Trait::gradient, spec.method, spec.layout);
      !objection.empty())
    throw InputError(objection);
}

}  // namespace covey
