#pragma once

// The one table of what does not work with what. It gives the refusals, and the manual's page on them.

#include <span>
#include <string>

#include "covey/detail/ensemble/layout.hpp"

namespace covey {

/// Something that a run can have or ask for.
enum class Trait : std::uint8_t {
  other_than_rk4,
  adaptive_method,
  fixed_step,
  explicit_method,
  increment_method,
  taylor_method,
  method_without_noise,
  stops,
  events,
  outputs,
  saved_times,
  own_times,
  steady_states,
  sensitivities,
  sensitivities_by_times,
  algebraic_states,
  noise,
  step_counts,
  linear,
  gpu,
  // A run's solver and layout do not tell of these, so they are only asked about.
  gradient,
  adjoint,
  binned,
};

struct Conflict {
  Trait subject, obstacle;
  const char* refusal;  ///< {} stands for the method
};

std::span<const Conflict> conflicts();

/// The words for a trait in the manual's table.
std::string_view description_of(Trait trait);

/// Why this run cannot have the subject; empty if it can.
std::string objection_to(Trait subject, const Solver& method, const Layout& layout);

/// What the table says of these two, which it must hold.
std::string refusal_of(Trait subject, Trait obstacle);

/// Whether a gradient of the final states can go back through rk4's own steps.
bool reverses_own_steps(const Solver& method, const Layout& layout);

}  // namespace covey
