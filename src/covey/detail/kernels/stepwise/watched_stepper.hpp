#pragma once

#include "covey/detail/kernels/stepwise/cold_path.hpp"
#include "covey/detail/kernels/stepwise/quiet_steps.hpp"
#include "covey/detail/kernels/stepwise/sample_io.hpp"

namespace covey::stepwise {

/// Advances the samples in a thread's lanes: by the hot loops of Attempts and QuietSteps, and where a lane
/// needs attention, by the ColdPath. All that a lane carries from one attempt to the next is also kept in the
/// planes, or is computed again by `prime`, so a pause between any two changes no bit.
template <class System, class Stepper>
class WatchedStepper {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  /// Calls `use` with a stepper that has no samples. Its parts are variables of their own, since a GPU's
  /// compiler keeps an object in memory if it points into itself.
  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION static void make(const System& system, const typename Stepper::Tableau& tableau,
                                               const SampleIo<Real>& sample_io, Arena<T>& arena,
                                               const Use& use) {
    const Rules& rules = sample_io.rules;
    Lanes<System> lanes(system, arena);
    Tolerances<System> tolerances(system, sample_io.control, sample_io.scales, lanes, arena);
    Stepper stepper(system, tableau, arena);
    StepPath<System, Stepper> path(system, stepper, arena);
    StepJudge<System, Stepper> judge(system, sample_io.control, tolerances, rules, stepper, lanes, arena);
    Increments<System> increments(system, rules, lanes);
    NoisySteps<System> noisy_steps(system, rules, lanes, increments, arena);
    AlgebraicStates<System, Stepper> algebraic(system, tolerances, stepper, lanes, arena);
    QuietSteps<System> quiet_steps(system, lanes, increments, arena);
    RootSearch<System> search(system, rules, arena);
    HelperValues<System> helpers(system, tolerances, sample_io.timeline.is_adaptive(), arena);
    Reductions<System> reductions(system, rules, tolerances, helpers, lanes, arena);
    TimeShifts<System> shifts(system, rules, lanes, arena);
    Instants<System, Stepper> instants(system, rules, lanes, shifts, reductions, algebraic, arena);
    const bool is_searched = system.features().conditions > 0 || reductions.exist();
    Attempts<System, Stepper> attempts(system, sample_io.timeline, is_searched, lanes, tolerances, stepper,
                                       path, judge, increments, noisy_steps);
    SavedTimes<System, Stepper> saved_times(system, is_searched, lanes, stepper, path, judge, increments,
                                            noisy_steps, helpers);
    ColdPath<System, Stepper> cold_path(system, rules, sample_io.time_count > 0, lanes, tolerances, stepper,
                                        path, judge, increments, noisy_steps, attempts, search, reductions,
                                        instants, saved_times, arena);
    WatchedStepper whole{lanes, tolerances, system,  rules,    stepper,     path,
                         judge, increments, helpers, attempts, quiet_steps, cold_path};
    use(whole);
  }

  /// To be called after any lane is loaded. ColdPath says what a Record is.
  template <class Record>
  KOKKOS_FUNCTION void prime(const Record& record) {
    const bool is_adaptive = attempts.is_adaptive();
    if (!is_adaptive) set_where(lanes.part == T(0), lanes.elapsed, lanes.offset * lanes.size);
    call<Function::prepare>(system, lanes.parameters, lanes.constants);
    increments.clear();
    tolerances.prime();
    const Mask is_new = lanes.is_new > T(0);
    lanes.is_new = T(0);
    cold_path.begin(is_new, now(), record);
    attempts.has_start_derivative = false;
    if (!is_adaptive || !covey::any_of(is_new)) return;
    note_peaks();
    tolerances.prime();
    attempts.find_start_derivative();
    const Mask moves = is_new && lanes.span != T(0);
    const Mask is_singular = moves && !all_finite(stepper.start_derivative(), system.states());
    if (covey::any_of(is_singular)) judge.start_past_singularity(is_singular, path.end);
    lanes.end(moves && !all_finite(stepper.start_derivative(), system.own_states()), Status::non_finite);
    const Mask lacks_size = judge.lacks_size(is_new);
    if (covey::any_of(lacks_size))
      set_where(lacks_size, lanes.size, judge.first_size(now(), rules.has_curves, path.end));
    if (attempts.is_taylor && covey::any_of(is_singular)) attempts.has_start_derivative = false;
  }

  /// Returns the steps that the bank has computed: any that are quiet, and then up to `most_attempts` others.
  template <class Record>
  KOKKOS_FUNCTION int advance(int most_attempts, const Record& record) {
    Mask active = lanes.allowed_steps > T(0);
    int quiet = 0;
    if (!attempts.is_adaptive() && system.shape().has_quiet_steps && !lanes.is_taped()) {
      const auto burst = quiet_steps.take(cold_path.bars_quiet_steps());
      if (burst.length > 0) cold_path.follow_quiet_steps(burst.moved);
      quiet = burst.length;
      active = burst.is_held;
      most_attempts = 1;
    }
    if (quiet > 0 && !covey::any_of(active)) {
      record.note_peaks();
      return quiet;
    }
    return quiet + attempts.run(
                       most_attempts, active, cold_path.horizon(),
                       [&](auto& attempt) COVEY_INLINED_ON_GPU { cold_path.attend(attempt, record); },
                       [&]() COVEY_INLINED_ON_GPU { record.note_peaks(); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void note_peaks() {
    if (tolerances.notes_helpers()) evaluate_helpers();
    tolerances.note_peaks(rules);
  }

  /// To be called before any lane is stored.
  KOKKOS_FORCEINLINE_FUNCTION void prepare_to_store() {
    evaluate_helpers();
    if (system.directions() > 0 && rules.may_move_end())
      call<Function::derivative>(system, now(), lanes.y, lanes.constants, lanes.derivative);
  }

  Lanes<System>& lanes;
  Tolerances<System>& tolerances;
  const System& system;
  const Rules& rules;
  Stepper& stepper;
  StepPath<System, Stepper>& path;
  StepJudge<System, Stepper>& judge;
  Increments<System>& increments;
  HelperValues<System>& helpers;
  Attempts<System, Stepper>& attempts;
  QuietSteps<System>& quiet_steps;
  ColdPath<System, Stepper>& cold_path;

 private:
  KOKKOS_FORCEINLINE_FUNCTION T now() const { return lanes.now(attempts.is_adaptive()); }
  KOKKOS_FORCEINLINE_FUNCTION void evaluate_helpers() {
    helpers.evaluate(now(), lanes.y, lanes.constants, lanes.helpers);
  }
};

}  // namespace covey::stepwise
