#include "covey/detail/ensemble/compatibility.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "covey/detail/base/build.hpp"
#include "covey/detail/base/limits.hpp"

namespace covey {
namespace {

/// A subject's rows stand in the order in which they are tried.
constexpr Conflict conflict_table[]{
    {Trait::step_counts, Trait::adaptive_method,
     "an adaptive method picks its own steps, so each sample needs t_end in place of steps"},
    {Trait::binned, Trait::adaptive_method,
     "binned sorts samples by their step counts, which an adaptive method does not know beforehand; use "
     "persistent"},
    {Trait::algebraic_states, Trait::explicit_method,
     "{} cannot solve algebraic equations; take rodas5p or rodas4"},
    {Trait::noise, Trait::method_without_noise, "{} takes no noise"},
    {Trait::steady_states, Trait::fixed_step,
     "steady states, steady-state doses and resets need an adaptive method, and {} has a fixed step"},
    {Trait::steady_states, Trait::sensitivities_by_times,
     "with steady states, steady-state doses or resets there are none by t0 or t_end"},
    {Trait::linear, Trait::other_than_rk4, "it is for rk4, not {}"},
    {Trait::linear, Trait::events, "it cannot be combined with events"},
    {Trait::linear, Trait::outputs, "it cannot be combined with outputs"},
    {Trait::linear, Trait::stops, "it cannot be combined with stop conditions"},
    {Trait::linear, Trait::saved_times, "it cannot be combined with saved times"},
    {Trait::linear, Trait::sensitivities, "it cannot be combined with sensitivities"},
    {Trait::gradient, Trait::linear, "there is no gradient with the one-step matrix: leave `linear` out"},
    {Trait::gradient, Trait::sensitivities, "a run has sensitivities or a gradient, not both"},
    {Trait::adjoint, Trait::increment_method, "{} has only forward mode"},
    {Trait::adjoint, Trait::taylor_method, "{} has only forward mode"},
    {Trait::adjoint, Trait::algebraic_states, "algebraic states have only forward mode"},
    {Trait::adjoint, Trait::own_times, "records and times for each sample have only forward mode"},
    {Trait::adjoint, Trait::steady_states, "steady states have only forward mode"},
    {Trait::adjoint, Trait::gpu, "on a GPU it is for the final states of plain rk4 alone"},
};

struct TraitFacts {
  Trait trait;
  std::string_view description;
  bool (*holds)(const Solver&, const Layout&) = nullptr;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define COVEY_IF(test) \
  []([[maybe_unused]] const Solver& method, [[maybe_unused]] const Layout& layout) { return test; }

constexpr TraitFacts trait_table[]{
    {Trait::other_than_rk4, "any method but `rk4`", COVEY_IF(method.scheme != Scheme::rk4)},
    {Trait::adaptive_method, "an adaptive method", COVEY_IF(method.is_adaptive())},
    {Trait::fixed_step, "a fixed step", COVEY_IF(!method.is_adaptive())},
    {Trait::explicit_method, "an explicit method", COVEY_IF(!needs_jacobian(method.scheme))},
    {Trait::increment_method, "a symplectic method, or one for noise",
     COVEY_IF(takes_increments(method.scheme))},
    {Trait::taylor_method, "`taylor`", COVEY_IF(method.scheme == Scheme::taylor)},
    {Trait::method_without_noise, "a method that is not for noise",
     COVEY_IF(!takes_increments(method.scheme) || is_symplectic(method.scheme))},
    {Trait::stops, "stop conditions", COVEY_IF(!layout.stops.empty())},
    {Trait::events, "events", COVEY_IF(!layout.events.empty())},
    {Trait::outputs, "outputs", COVEY_IF(!layout.helpers.empty())},
    {Trait::saved_times, "saved times", COVEY_IF(!layout.times.empty())},
    {Trait::sensitivities, "sensitivities", COVEY_IF(!layout.sensitivities.empty())},
    {Trait::own_times, "records, or saved times for each sample", COVEY_IF(layout.own_times != nullptr)},
    {Trait::steady_states, "steady states, steady-state doses or resets", COVEY_IF(layout.steady.exist())},
    {Trait::sensitivities_by_times, "derivatives by `t0` or `t_end`",
     COVEY_IF(contains(layout.sensitivities, "t0") || contains(layout.sensitivities, "t_end"))},
    {Trait::algebraic_states, "algebraic states", COVEY_IF(layout.algebraic_states > 0)},
    {Trait::noise, "noise", COVEY_IF(!layout.processes.empty())},
    {Trait::step_counts, "`steps` in place of `t_end`", COVEY_IF(!layout.has_t_end)},
    {Trait::linear, "`solver.linear`", COVEY_IF(method.linear)},
    {Trait::gpu, "a GPU", COVEY_IF(!is_built_for_cpu())},
    {Trait::gradient, "a gradient or a misfit"},
    {Trait::adjoint, "a gradient by the adjoint"},
    {Trait::binned, "the variant `binned`"},
};

#undef COVEY_IF

const TraitFacts& facts_of(Trait trait) { return *std::ranges::find(trait_table, trait, &TraitFacts::trait); }

}  // namespace

std::span<const Conflict> conflicts() { return conflict_table; }

std::string_view description_of(Trait trait) { return facts_of(trait).description; }

std::string objection_to(Trait subject, const Solver& method, const Layout& layout) {
  for (const Conflict& conflict : conflict_table) {
    if (conflict.subject == subject && facts_of(conflict.obstacle).holds(method, layout))
      return fmt::format(fmt::runtime(conflict.refusal), name_of(method.scheme));
  }
  if (subject != Trait::linear || layout.states.size() <= limits::linear_states) return "";
  return fmt::format("it is for at most {} states, not {}", limits::linear_states, layout.states.size());
}

bool reverses_own_steps(const Solver& method, const Layout& layout) {
  return method.scheme == Scheme::rk4 && !method.linear && !layout.watches_steps() && layout.times.empty() &&
         layout.sensitivities.empty();
}

std::string refusal_of(Trait subject, Trait obstacle) {
  return std::ranges::find_if(conflict_table,
                              [&](const Conflict& conflict) {
                                return conflict.subject == subject && conflict.obstacle == obstacle;
                              })
      ->refusal;
}

}  // namespace covey
