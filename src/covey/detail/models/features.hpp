#pragma once

#include <cstdint>

namespace covey {

/// What is kept of a helper that has a maximum, a minimum, an integral or a mean among the outputs.
enum Total : std::uint8_t {
  greatest_row,
  greatest_time_row,
  least_row,
  least_time_row,
  integral_row,
  total_rows
};

/// The rows of a sample's memory that every model with instants has.
enum Mark : std::uint8_t {
  /// 1 once the modes are set and the events at t0 have fired. It is -1 while the modes have to be set again,
  /// since the states or the clock were moved in the planes.
  has_begun_row,
  crowding_row,      ///< how many located instants have followed each other at once
  last_instant_row,  ///< the time of the last of them
  reduced_from_row,  ///< the time at which the reductions started; NaN before that
  mark_rows
};

/// Under an increment method these are the first of a model's constants. While they are 0, its right sides
/// are its derivatives without noise.
enum StepInput : std::uint8_t {
  length_input,       ///< h
  per_root_input,     ///< 1 / sqrt |h|
  first_normal_input  ///< standard normal numbers: one for each process, or under sra1 two
};

/// What tells how long a step with noise may be at a point.
enum PaceRow : std::uint8_t {
  rate_row,     ///< the square of the model's fastest rate; NaN outside the domain of its right sides
  side_row,     ///< 1 or -1; it changes where a denominator passes zero
  flips_row,    ///< 1 if a switch that depends on the time alone flips within the step, and else 0
  bounded_row,  ///< 1 if that domain has an edge, and else 0
  pace_rows
};

/// The points of a step, beside its start, at which its hazards are looked at. The last is the end with each
/// state moved by about its tolerance.
enum Probe : std::uint8_t { middle_probe, end_probe, nudged_probe, probe_count };

/// What a model has beside its derivative, and where a sample remembers it from step to step.
///
/// An *instant* is a time at which a step ends so that something can change: an event fires, a switch flips,
/// or the reductions start. A *mode* is the side of a switch, which is held during a step.
struct Features {
  int stops = 0;
  int conditions = 0;  ///< as in Watches
  int modes = 0;       ///< they are also the first of the model's constants
  int events = 0;
  int helpers = 0;
  int algebraic = 0;            ///< the last of the model's own states. Their right sides are residuals
  int processes = 0;            ///< of the noise
  int step_inputs = 0;          ///< see StepInput
  int condition_diffusion = 0;  ///< the rows of Function::condition_diffusion
  bool has_hazards = false;     ///< see passes/hazards.hpp

  constexpr bool has_instants() const { return events + modes + helpers + algebraic > 0; }
  constexpr bool looks_within_steps() const {
    return has_instants() || has_hazards || conditions + processes > 0;
  }

  constexpr int normals() const { return processes > 0 ? step_inputs - first_normal_input : 0; }
  /// Quiet steps have their normals drawn for so many at a time. Each normal's rows have room for one more
  /// block of the generator.
  constexpr int noise_window() const { return normals() <= 3 ? 32 : normals() <= 12 ? 16 : 4; }
  constexpr int rows_of_normal() const { return noise_window() + 4; }

  // The memory opens with each condition's value at the end of the last step.
  constexpr int mark(Mark which) const { return conditions + which; }
  constexpr int mode(int k) const { return mark(mark_rows) + k; }
  constexpr int count(int event) const { return mode(modes) + event; }
  /// The row that says which firing of the event's schedule comes next.
  constexpr int position(int event) const { return count(events) + event; }
  constexpr int total(int reduced, Total which) const {
    return position(events) + reduced * total_rows + which;
  }
  /// The tangents of all `reduced` totals follow them, a direction at a time.
  constexpr int total_tangent(int r, Total which, int reduced, int direction) const {
    return total((1 + direction) * reduced + r, which);
  }
  /// And then the shifts of the time at which the reductions started.
  constexpr int shift_of_from(int reduced, int directions, int direction) const {
    return total((1 + directions) * reduced, greatest_row) + direction;
  }
  constexpr int memory_rows(int reduced, int directions = 0) const {
    return has_instants() ? shift_of_from(reduced, directions, reduced > 0 ? directions : 0) : conditions;
  }

  // With tangents, a model gives its helpers' values, then their tangents at a fixed time, and then their
  // rates of change along the path.
  constexpr int helper_tangent(int helper, int direction) const { return (1 + direction) * helpers + helper; }
  constexpr int helper_rate(int helper, int directions) const { return helper_tangent(helper, directions); }
  constexpr int helper_rows(int directions) const {
    return directions > 0 ? helper_rate(helpers, directions) : helpers;
  }
};

/// The quantities whose largest magnitudes along a path can be noted. A direction of -1 is the value itself.
struct PeakRows {
  int states, helpers, reduced, directions;

  constexpr int state(int k, int direction = -1) const { return (1 + direction) * states + k; }
  constexpr int helper(int k, int direction = -1) const {
    return state(0, directions) + (1 + direction) * helpers + k;
  }
  constexpr int integral(int r) const { return helper(0, directions) + r; }
  /// How far the state or helper of a row has been below 0.
  constexpr int depth(int row) const {
    return integral(reduced) + (row < states ? row : states + row - helper(0));
  }
  constexpr int count() const { return integral(reduced) + states + helpers; }
};

/// What a refined sample remembers from one solution to the next. It *keeps* the best so far.
enum LedgerRow : std::uint8_t {
  pass_row,        ///< the number of the solution that is under way, from 0
  scaling_row,     ///< see Refinement::Scaling
  rescalings_row,  ///< how often a solution was repeated since its states were smaller than expected
  step_cap_row,    ///< of this solution
  kept_steps_row,
  kept_rejected_row,
  kept_status_row,
  kept_stop_row,
  worst_column_row,  ///< of the last comparison; see Measure
  is_unmended_row,   ///< 1 if it has ended well, but with more than the allowed error
  ledger_rows
};

/// While this mode is 1, a model whose functions have a limited domain evaluates its switches afresh.
inline constexpr int unfrozen_mode = 0;

/// A mode with one of these fractions slides between the whole numbers on either side of it, in a run that
/// goes forward or backward.
inline constexpr double sliding_forward = 0.5, sliding_backward = 0.25;

/// A model as data with more events than this has code for each block of so many. A firing then costs what
/// its block does, and not what all the events do.
inline constexpr int events_in_block = 64;

/// What a model's schedule gives after the time of each event.
enum ScheduleRow : std::uint8_t {
  from_row,             ///< where the reductions start; NaN for t0
  next_switch_row,      ///< the nearest switch that depends on the time alone, going forward
  previous_switch_row,  ///< and going backward
  schedule_rows
};

}  // namespace covey
