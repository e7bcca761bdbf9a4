#pragma once

#include "covey/detail/models/features.hpp"

namespace covey {

/// A model's *adjoint* is another model. Its states are the weights of the model's states, and then of some
/// parameters. These are the rows that a sweep sets for it, which it takes as its modes.
///
/// Its `derivative` takes the time since the start of a step, and reads the states from that step's
/// interpolant. Its `helpers` pull weights back through what the model gives at one point: they are the
/// gradient, by its own states' inputs and then by the time, of the sum of the weights times those values.
struct AdjointInputs {
  Features features;  ///< of the model, whose own modes come first
  int states;
  int dense_rows;

  constexpr int step_start() const { return features.modes; }
  constexpr int per_step() const { return step_start() + 1; }
  /// The states at the step's start, and then the rows of its interpolant.
  constexpr int path() const { return per_step() + 1; }

  /// The states there.
  constexpr int point() const { return path() + (1 + dense_rows) * states; }
  constexpr int event() const { return point() + states; }
  constexpr int position() const { return event() + 1; }

  // The weights.
  constexpr int of_condition(int k) const { return position() + 1 + k; }
  constexpr int of_event_time(int k) const { return of_condition(features.conditions) + k; }
  constexpr int of_state_after_event(int k) const { return of_event_time(features.events) + k; }
  constexpr int of_helper(int k) const { return of_state_after_event(states) + k; }
  constexpr int of_start(int k) const { return of_helper(features.helpers) + k; }

  constexpr int first_weight() const { return of_condition(0); }
  constexpr int count() const { return of_start(states); }
};

}  // namespace covey
