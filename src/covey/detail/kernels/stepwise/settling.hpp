#pragma once

#include "covey/detail/kernels/stepwise/steady_distance.hpp"

namespace covey::stepwise {

/// Takes samples to their steady states. docs/guide/steady.md describes the tests.
///
/// It cuts a sample's life into *legs*, which the steppers take as if each were the whole run. Between two
/// legs it looks at the planes, and may move the states and the clock there. So the steppers know nothing of
/// it, and tangents come to their own steady state beside the states.
template <class Real>
struct Settling {
  const Address<Real>* rows = nullptr;  ///< see Layout::settling_count; null without steady states
  const Address<Real>* memory = nullptr;
  const std::uint8_t* roles = nullptr;
  int carried_count = 0, memory_count = 0;
  int begun_row = 0, first_cycle_row = 0, cycle_events = 0;  ///< the rows are among the memory
  int first_helper = 0, stop = 0;
  bool has_start = false, tests_start = false, has_pauses = false;
  bool takes_long_steps = false;  ///< whether the method's steps grow without bound at rest

  /// A sample at the end of a leg.
  struct Sample {
    int i;
    SteadyDistance<Real> distance;
    double& elapsed;
    double t0;
    Real span;  ///< of its run
    Real step_size;
    bool awaits_instant;
    /// A later solution of a refined sample ends where the first did, so that the two can be compared.
    bool repeats, repeats_stop;
    Real helpers[steady_helpers] = {};
  };

  KOKKOS_FUNCTION bool exists() const { return rows != nullptr; }
  KOKKOS_FUNCTION Real& row(SettlingRow which, int i) const { return rows[which].data[i]; }
  KOKKOS_FUNCTION bool rehearses(int i) const { return exists() && !is(no_rehearsal, i); }

  /// `carried` must hold the sample's start.
  COVEY_CALLED_FUNCTION void begin(int i, const Address<Real>* carried, double t0) const {
    for (int k = 0; k < settling_rows + 3 * carried_count + memory_count; ++k) rows[k].data[i] = 0;
    row(rehearsal_row, i) = has_start ? rehearsal_of_start : no_rehearsal;
    row(t0_row, i) = static_cast<Real>(t0);
    copy(i, carried, base_states(), carried_count);
  }

  /// Returns `running` if there is another leg.
  COVEY_CALLED_FUNCTION Status after_leg(const Sample& sample) const {
    const int i = sample.i;
    if (row(has_opened_row, i) == 0) {
      row(has_opened_row, i) = 1;
      copy(i, sample.distance.carried, last_states(), carried_count);
      if (has_start) return rehearse(sample, rehearsal_of_start, sample.helpers[start_period_helper]);
    }
    return rehearses(i) ? after_rehearsed_leg(sample) : after_real_leg(sample);
  }

  /// The status of a sample that has ended as this.
  KOKKOS_FUNCTION Status verdict(int i, Status status, double& elapsed, bool is_endless) const {
    if (!rehearses(i))
      return status == Status::max_steps && stop > 0 && is_endless ? Status::unsteady : status;
    const bool has_moved = row(cycles_row, i) > 0 || elapsed != row(anchor_row, i);
    elapsed = row(anchor_row, i);
    return has_moved ? Status::unsteady : status;
  }

 private:
  // These three are distances.
  static constexpr Real size_of_push = 30;
  static constexpr Real far_after_push = 100 * size_of_push;
  static constexpr Real far_from_stop = 25;
  /// No sum of these ratios' powers is whole, so legs do not keep meeting an oscillation at one phase.
  static constexpr Real growth_in_run = 0.3137, growth_in_rehearsal = 2.3028;
  static constexpr Real oldest_age = 1e20;

  /// At the last look.
  KOKKOS_FUNCTION const Address<Real>* last_states() const { return rows + settling_rows; }
  /// Where the run was before the rehearsal.
  KOKKOS_FUNCTION const Address<Real>* paused_states() const { return last_states() + carried_count; }
  /// The start, to which a reset returns. During a push, they are the steady state that it tests.
  KOKKOS_FUNCTION const Address<Real>* base_states() const { return paused_states() + carried_count; }
  KOKKOS_FUNCTION const Address<Real>* paused_memory() const { return base_states() + carried_count; }

  KOKKOS_FUNCTION static void copy(int i, const Address<Real>* from, const Address<Real>* to, int count) {
    for (int k = 0; k < count; ++k) to[k].data[i] = from[k].data[i];
  }

  KOKKOS_FUNCTION bool is(Rehearsal kind, int i) const {
    return row(rehearsal_row, i) == static_cast<Real>(kind);
  }

  KOKKOS_FUNCTION Status go_until(const Sample& sample, Real end) const {
    if (row(leg_end_row, sample.i) == 0) row(is_fresh_row, sample.i) = 1;
    row(leg_end_row, sample.i) = end;
    return Status::running;
  }

  /// A leg of no length, after which the lanes have the helpers and outputs of the present planes.
  KOKKOS_FUNCTION Status visit(const Sample& sample) const {
    row(is_fresh_row, sample.i) = 1;
    return go_until(sample, static_cast<Real>(sample.elapsed));
  }

  KOKKOS_FUNCTION Status after_real_leg(const Sample& sample) const {
    const int i = sample.i;
    const auto now = static_cast<Real>(sample.elapsed);
    if (row(is_steady_row, i) != 0) return Status::stopped;
    if (sample.repeats_stop && now == sample.span)
      return rehearse(sample, rehearsal_of_stop, sample.helpers[stop_period_helper]);
    if (sample.span < 0) return now == sample.span ? Status::finished : go_until(sample, sample.span);
    Real end = sample.span;
    if (has_pauses) {
      const auto pause = static_cast<Real>(sample.helpers[pause_time_helper] - sample.t0);
      if (pause <= now) return take_pause(sample);
      end = Kokkos::min(end, pause);
    }
    if (stop > 0 && !sample.repeats) {
      const Real period = sample.helpers[stop_period_helper];
      if (!is_period(period)) return Status::non_finite;
      if (now > 0 && may_be_steady(sample, period)) return rehearse(sample, rehearsal_of_stop, period);
      if (now > oldest_age && sample.span == Real(HUGE_VAL)) return Status::unsteady;
      end = Kokkos::min(end, next_look_of_run(sample, period));
    }
    return now == sample.span ? Status::finished : go_until(sample, end);
  }

  KOKKOS_FUNCTION static bool is_period(Real period) { return period >= 0 && period < Real(HUGE_VAL); }

  KOKKOS_FUNCTION static Real next_look_of_run(const Sample& sample, Real period) {
    const auto now = static_cast<Real>(sample.elapsed);
    if (period > 0) return (Kokkos::round(now / period) + 1) * period;
    if (now == 0) return Real(1e-6) * Kokkos::min(sample.span, Real(1));
    return now + Kokkos::max(growth_in_run * now, 2 * sample.step_size);
  }

  KOKKOS_FUNCTION bool may_be_steady(const Sample& sample, Real period) const {
    const int i = sample.i;
    const auto now = static_cast<Real>(sample.elapsed);
    const bool is_quiet = sample.distance.to(last_states(), period > 0, 0, true) <= 1;
    copy(i, sample.distance.carried, last_states(), carried_count);
    if (!is_quiet) row(run_has_moved_row, i) = 1;
    if (!is_quiet || now <= row(not_before_row, i)) return false;
    if (period == 0) return !sample.awaits_instant;
    return now == Kokkos::round(now / period) * period &&
           sample.t0 + now - period >= sample.helpers[stop_earliest_helper];
  }

  KOKKOS_FUNCTION Status take_pause(const Sample& sample) const {
    const Real period = sample.helpers[pause_period_helper];
    if (!(period < 0)) return rehearse(sample, rehearsal_of_dose, period);
    copy(sample.i, base_states(), sample.distance.carried, carried_count);
    memory[begun_row].data[sample.i] = -1;
    ++row(pauses_row, sample.i);
    return visit(sample);
  }

  KOKKOS_FUNCTION Status rehearse(const Sample& sample, Rehearsal kind, Real period) const {
    const int i = sample.i;
    if (!is_period(period)) return Status::non_finite;
    row(rehearsal_row, i) = kind;
    row(period_row, i) = period;
    row(anchor_row, i) = static_cast<Real>(sample.elapsed);
    row(is_pushed_row, i) = 0;
    copy(i, sample.distance.carried, paused_states(), carried_count);
    copy(i, memory, paused_memory(), memory_count);
    if (kind != rehearsal_of_stop) copy(i, base_states(), sample.distance.carried, carried_count);
    for (int k = 0; k < cycle_events; ++k) memory[first_cycle_row + k].data[i] = 0;
    // A run that has come to rest has shown how long its motions take.
    const bool knows_pace = kind == rehearsal_of_stop && (sample.repeats || row(run_has_moved_row, i) != 0);
    return begin_search(sample, knows_pace ? row(anchor_row, i) : Real(1e-4), knows_pace);
  }

  KOKKOS_FUNCTION Status begin_search(const Sample& sample, Real first_length, bool has_moved) const {
    const int i = sample.i;
    row(cycles_row, i) = row(quiet_looks_row, i) = row(deadline_row, i) = 0;
    row(next_look_row, i) = row(is_fresh_row, i) = 1;
    row(has_moved_row, i) = has_moved ? 1 : 0;
    row(last_change_row, i) = HUGE_VAL;
    copy(i, sample.distance.carried, last_states(), carried_count);
    if (row(period_row, i) > 0) return take_cycle(sample);
    rewind(sample);
    const Real anchor = row(anchor_row, i);
    return go_until(sample, anchor + Kokkos::max(first_length, 1024 * StepControl<Real>::epsilon * anchor));
  }

  /// Puts the clock and the memory back to where the rehearsal began. The repeats of a steady-state dose keep
  /// their places, since some of them may still be under way.
  KOKKOS_FUNCTION void rewind(const Sample& sample) const {
    const int i = sample.i;
    sample.elapsed = row(anchor_row, i);
    for (int k = 0; k < memory_count; ++k) {
      if (k < first_cycle_row || k >= first_cycle_row + cycle_events)
        memory[k].data[i] = is(rehearsal_of_start, i) ? 0 : paused_memory()[k].data[i];
    }
    if (!is(rehearsal_of_start, i)) memory[begun_row].data[i] = -1;
  }

  /// Every cycle is the same period again. A start's cycle opens with the events at t0, and so ends just
  /// short of those a period later.
  KOKKOS_FUNCTION Status take_cycle(const Sample& sample) const {
    const int i = sample.i;
    rewind(sample);
    const Real period = row(period_row, i);
    const Real short_by = 16 * StepControl<Real>::epsilon * (period + Kokkos::abs(row(t0_row, i)));
    return go_until(sample, row(anchor_row, i) + period - (is(rehearsal_of_start, i) ? short_by : 0));
  }

  KOKKOS_FUNCTION Status after_rehearsed_leg(const Sample& sample) const {
    const int i = sample.i;
    const bool is_periodic = row(period_row, i) > 0;
    const Real age =
        is_periodic ? ++row(cycles_row, i) : static_cast<Real>(sample.elapsed) - row(anchor_row, i);
    if (is_periodic && age < row(next_look_row, i)) return take_cycle(sample);
    const bool has_settled = look(sample, age, is_periodic);
    if (row(is_pushed_row, i) != 0) {
      // A slow growth shows only long after the quick motions have died down.
      Real& deadline = row(deadline_row, i);
      if (has_settled && deadline == 0) deadline = age * (takes_long_steps && !is_periodic ? 1000 : 2);
      if (deadline > 0 && has_run_away(sample, is_periodic)) return end_as_unstable(sample);
      if (deadline > 0 && age >= deadline) return take_steady_state(sample);
    } else if (is(rehearsal_of_stop, i) && !sample.repeats &&
               sample.distance.to(paused_states(), is_periodic, 0, true) > far_from_stop) {
      return resume_run(sample, is_periodic ? age * row(period_row, i) : age);
    } else if (has_settled) {
      return is(rehearsal_of_dose, i) ? take_steady_dose(sample) : test_stability(sample, is_periodic);
    }
    return go_to_next_look(sample, age, is_periodic);
  }

  KOKKOS_FUNCTION bool has_run_away(const Sample& sample, bool is_periodic) const {
    return sample.distance.to(base_states(), is_periodic, only_accumulates, false) > far_after_push;
  }

  /// The sample keeps the state that was pushed.
  KOKKOS_FUNCTION Status end_as_unstable(const Sample& sample) const {
    copy(sample.i, base_states(), sample.distance.carried, carried_count);
    return Status::unsteady;
  }

  KOKKOS_FUNCTION Status go_to_next_look(const Sample& sample, Real age, bool is_periodic) const {
    if (age > oldest_age) return Status::unsteady;
    if (!is_periodic) return go_until(sample, static_cast<Real>(sample.elapsed) + growth_in_rehearsal * age);
    // The looks are 1, 2, 3, 5, 8, ... cycles apart, so no longer cycle divides two gaps in a row.
    row(next_look_row, sample.i) = Kokkos::floor(Real(1.618034) * age + Real(1.9));
    return take_cycle(sample);
  }

  /// Returns whether the sample has settled.
  KOKKOS_FUNCTION bool look(const Sample& sample, Real age, bool is_periodic) const {
    const int i = sample.i;
    const bool is_of_dose = is(rehearsal_of_dose, i);
    const Real change =
        sample.distance.to(last_states(), is_periodic, is_of_dose ? only_accumulates : 0, true);
    copy(i, sample.distance.carried, last_states(), carried_count);
    // A slow drift grows with the gaps between the looks.
    const bool drifts = is_periodic && change > row(last_change_row, i) && change > Real(0.01);
    row(last_change_row, i) = change;
    row(quiet_looks_row, i) = change <= 1 && !drifts ? row(quiet_looks_row, i) + 1 : 0;
    if (change > 1) row(has_moved_row, i) = 1;
    const bool has_moved = row(has_moved_row, i) != 0;
    if (is_periodic) return row(quiet_looks_row, i) >= (is_of_dose && has_moved ? 1 : 2);
    if (row(quiet_looks_row, i) < 2) return false;
    if (!has_moved) return age >= Real(takes_long_steps ? 1e6 : 1e3);
    // A quick motion may hide a far slower one. Looking further still would take the rounding of a conserved
    // sum for a drift, or cost an explicit method too many steps.
    return row(is_pushed_row, i) != 0 || age >= Real(1e3) ||
           row(quiet_looks_row, i) >= (takes_long_steps ? 11 : 5);
  }

  KOKKOS_FUNCTION Status test_stability(const Sample& sample, bool is_periodic) const {
    const int i = sample.i;
    copy(i, sample.distance.carried, base_states(), carried_count);
    if (sample.repeats || (is(rehearsal_of_start, i) && !tests_start)) return take_steady_state(sample);
    row(is_pushed_row, i) = 1;
    sample.distance.push(size_of_push, is_periodic);
    return begin_search(sample, Real(1e-6), false);
  }

  KOKKOS_FUNCTION Status end_rehearsal(const Sample& sample) const {
    rewind(sample);
    row(rehearsal_row, sample.i) = no_rehearsal;
    copy(sample.i, sample.distance.carried, last_states(), carried_count);
    return visit(sample);
  }

  KOKKOS_FUNCTION Status take_steady_state(const Sample& sample) const {
    copy(sample.i, base_states(), sample.distance.carried, carried_count);
    row(is_steady_row, sample.i) = is(rehearsal_of_stop, sample.i) ? 1 : 0;
    return end_rehearsal(sample);
  }

  KOKKOS_FUNCTION Status resume_run(const Sample& sample, Real moves_for) const {
    copy(sample.i, paused_states(), sample.distance.carried, carried_count);
    row(not_before_row, sample.i) = row(anchor_row, sample.i) + moves_for;
    return end_rehearsal(sample);
  }

  /// The repeats before the dose add nothing to a state that only accumulates.
  KOKKOS_FUNCTION Status take_steady_dose(const Sample& sample) const {
    const int i = sample.i;
    const int states = sample.distance.scales.states;
    for (int k = 0; k < (1 + sample.distance.directions) * states; ++k) {
      Real& value = sample.distance.carried[k].data[i];
      const Real start = base_states()[k].data[i];
      if ((roles[k % states] & only_accumulates) != 0) value = start;
      if (sample.helpers[pause_adds_helper] != 0) value = paused_states()[k].data[i] + (value - start);
    }
    ++row(pauses_row, i);
    return end_rehearsal(sample);
  }
};

}  // namespace covey::stepwise
