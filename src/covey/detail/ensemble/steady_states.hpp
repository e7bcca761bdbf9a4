#pragma once

// What a model and its kernels agree on about steady states. kernels/stepwise/settling.hpp finds them.

#include <cstdint>
#include <vector>

namespace covey {

/// A *rehearsal* takes a sample to a steady state off the record: it saves nothing, no stop fires, and the
/// clock is put back afterwards.
enum Rehearsal : std::uint8_t {
  no_rehearsal,
  rehearsal_of_start,
  rehearsal_of_stop,  ///< confirms that a run has come to a steady state
  rehearsal_of_dose
};

/// What a sample remembers of its way to a steady state. The model reads the first of these as further
/// parameters.
enum SettlingRow : std::uint8_t {
  rehearsal_row,
  cycles_row,  ///< the periods that the rehearsal has taken
  pauses_row,  ///< how many of the sample's pauses have passed
  t0_row,
  settling_inputs,

  leg_end_row = settling_inputs,  ///< since t0
  is_fresh_row,                   ///< 1 if the leg needs a first step size of its own
  has_opened_row,                 ///< 1 after a first leg of no length, which reads the SteadyHelpers
  anchor_row,                     ///< where the rehearsal began, since t0
  period_row,
  next_look_row,    ///< after so many cycles
  quiet_looks_row,  ///< in a row
  last_change_row,
  has_moved_row,  ///< 1 once a look of this rehearsal has seen a change
  is_pushed_row,
  deadline_row,       ///< of a push; 0 until it is known
  run_has_moved_row,  ///< as has_moved_row, outside rehearsals
  not_before_row,     ///< a rehearsal has shown that the run moves until then
  is_steady_row,
  settling_rows
};

/// The helpers by which a model tells its kernels of its steady states. A period of 0 stands for a rest.
/// At a *pause* the run stands still, and a reset or a steady-state dose replaces its states.
enum SteadyHelper : std::uint8_t {
  stop_period_helper,
  start_period_helper,
  pause_time_helper,    ///< of the next; infinite if there is none
  pause_period_helper,  ///< negative for a reset
  pause_adds_helper,    ///< 1 if the steady state is added to the present states
  steady_helpers
};

/// These are bits.
enum StateRole : std::uint8_t {
  may_be_pushed = 1,    ///< it has a derivative that is not 0
  only_accumulates = 2  ///< no derivative reads it
};

struct SteadyStates {
  int stop = 0;  ///< the number of the stop that waits for one, from 1; 0 for none
  bool has_start = false;
  bool tests_start = false;  ///< for its stability
  bool has_pauses = false;
  int first_helper = 0;
  int cycle_events = 0;                  ///< the last events, which repeat a steady-state dose
  std::vector<std::uint8_t> roles = {};  ///< a StateRole for each state

  bool exist() const { return stop > 0 || has_start || has_pauses; }
  int inputs() const { return exist() ? settling_inputs : 0; }
};

}  // namespace covey
