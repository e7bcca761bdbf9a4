#pragma once

#include "covey/detail/kernels/stepwise/instants.hpp"
#include "covey/detail/kernels/stepwise/reductions.hpp"
#include "covey/detail/kernels/stepwise/saved_times.hpp"

namespace covey::stepwise {

/// All that happens to a sample beside its attempts: its start, and the roots, instants, reductions and saved
/// times within a step.
///
/// A Record takes what is not kept in the lanes: `save(y, lane)` a lane's state and `helpers` at its
/// `next_save`, returning the next; `keep(event, lane, now)` its state before a firing; and `note_peaks()`
/// the states on either side of one.
template <class System, class Stepper>
class ColdPath {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;
  using Attempt = typename Attempts<System, Stepper>::Attempt;

  KOKKOS_FUNCTION ColdPath(const System& system, const Rules& rules, bool saves_times, Lanes<System>& lanes,
                           Tolerances<System>& tolerances, Stepper& stepper, StepPath<System, Stepper>& path,
                           StepJudge<System, Stepper>& judge, Increments<System>& increments,
                           NoisySteps<System>& noisy_steps, Attempts<System, Stepper>& attempts,
                           RootSearch<System>& search, Reductions<System>& reductions,
                           Instants<System, Stepper>& instants, SavedTimes<System, Stepper>& saved_times,
                           Arena<T>& arena)
      : system_(system),
        rules_(rules),
        lanes_(lanes),
        tolerances_(tolerances),
        stepper_(stepper),
        path_(path),
        judge_(judge),
        increments_(increments),
        noisy_steps_(noisy_steps),
        attempts_(attempts),
        search_(search),
        reductions_(reductions),
        instants_(instants),
        saved_times_(saved_times),
        start_values_(arena, system.features().conditions),
        saves_times_(saves_times) {}

  /// To be called after any lane is loaded. It passes the instant at t0 of the samples that are new.
  template <class Record>
  KOKKOS_FORCEINLINE_FUNCTION void begin(const Mask& is_new, const T& now, const Record& record) {
    if (features().has_instants()) {
      begin_instants(now, record);
    } else if ((features().stops > 0 || system_.directions() > 0) && covey::any_of(is_new)) {
      begin_without_instants(is_new, now);
    }
    if (features().conditions > 0 && covey::any_of(is_new)) end_those_without_a_level(is_new);
  }

  /// How far from its origin each lane's step may end without a call of `attend`.
  KOKKOS_FORCEINLINE_FUNCTION T horizon() const {
    if (looks_at_every_step()) return T(0);
    if (!saves_times()) return T(HUGE_VAL);
    const T next_save = lanes_.or_just_short_of(lanes_.direction * lanes_.next_save);
    return covey::select(is_nan(next_save) || lanes_.allowed_steps == T(0), T(HUGE_VAL), next_save);
  }

  /// Keeps an attempt where it is accepted, up to its first root, and passes all that lies within it.
  template <class Record>
  KOKKOS_FORCEINLINE_FUNCTION void attend(Attempt& attempt, const Record& record) {
    if (features().conditions > 0)
      defer_root_search(screen_for_roots(attempt.step, attempt.accepted), attempt);
    if (looks_at_every_step()) return search_and_keep(attempt.step, attempt.accepted, record);
    if (saves_times()) saved_times_.save(attempt.step, attempt.accepted, T(HUGE_VAL), record);
    attempts_.keep(attempt.step, attempt.accepted, attempt.accepted);
  }

  /// The lanes whose next step cannot be quiet, wherever it lies.
  KOKKOS_FORCEINLINE_FUNCTION Mask bars_quiet_steps() {
    const Mask reduces = reductions_.exist() ? reductions_.have_started() : nowhere<T>();
    return attempts_.has_noise() ? reduces || noisy_steps_.are_too_fast() : reduces;
  }

  KOKKOS_FORCEINLINE_FUNCTION void follow_quiet_steps(const Mask& moved) {
    attempts_.has_start_derivative = false;
    evaluate_conditions(moved);
    if (features().has_instants()) set_where(moved, lanes_.memory[features().mark(crowding_row)], T(0));
  }

 private:
  using Found = typename RootSearch<System>::Found;
  /// A fixed step may have so many pieces. Beyond that its events have piled up, as they do at a single time.
  static constexpr int most_pieces = 1 << 16;

  KOKKOS_FORCEINLINE_FUNCTION bool is_adaptive() const { return attempts_.is_adaptive(); }
  KOKKOS_FORCEINLINE_FUNCTION Features features() const { return system_.features(); }
  KOKKOS_FORCEINLINE_FUNCTION bool saves_times() const { return may_save_times<System> && saves_times_; }
  KOKKOS_FORCEINLINE_FUNCTION bool looks_at_every_step() const {
    return features().conditions > 0 || features().has_instants() || attempts_.has_noise();
  }

  KOKKOS_FUNCTION void evaluate_conditions(const Mask& where) {
    if (features().conditions == 0) return;
    call<Function::conditions>(system_, lanes_.now(is_adaptive()), lanes_.y, lanes_.constants, start_values_);
    for (int k = 0; k < features().conditions; ++k) set_where(where, lanes_.memory[k], start_values_[k]);
  }

  /// A condition that is NaN because of its parameters could never fire. One that is so because of the states
  /// may yet come into its domain.
  KOKKOS_FUNCTION void end_those_without_a_level(const Mask& is_new) {
    Mask lacks_value = nowhere<T>();
    for (int k = 0; k < rules_.first_switch; ++k) {
      if (k < features().stops || rules_.watches[k].trigger != Trigger::when)
        lacks_value = lacks_value || is_nan(lanes_.memory[k]);
    }
    if (!covey::any_of(lacks_value)) return;
    for (int k = 0; k < system_.shape().constants; ++k)
      lanes_.end(is_new && lacks_value && is_nan(lanes_.constants[k]), Status::non_finite);
  }

  KOKKOS_FUNCTION void begin_without_instants(const Mask& is_new, const T& now) {
    evaluate_conditions(is_new);
    for (int k = features().stops - 1; k >= 0; --k) {
      if (rules_.watches[k].trigger == Trigger::when)
        set_where(is_new && lanes_.memory[k] > T(0), lanes_.stop, T(k + 1));
    }
    lanes_.end(is_new && lanes_.stop > T(0), Status::stopped);
    if (system_.directions() == 0) return;
    instants_.shifts.begin(now);
    instants_.begin_tangents(is_new);
    instants_.shifts.stop(is_new && lanes_.stop > T(0));
  }

  template <class Record>
  KOKKOS_FUNCTION void begin_instants(const T& now, const Record& record) {
    lanes_.hand_over_modes(features());
    const Mask begins = lanes_.must_begin > T(0);
    if (!covey::any_of(begins)) return instants_.schedule.plan();
    const Mask starts = lanes_.must_begin == T(1);
    lanes_.must_begin = T(0);
    set_where(begins, lanes_.memory[features().mark(has_begun_row)], T(1));
    set_where(starts, lanes_.memory[features().mark(reduced_from_row)], T(NAN));
    instants_.settle(begins, now, true);
    evaluate_conditions(begins);
    instants_.schedule.seek_start(starts);
    pass_instant({begins, starts, nowhere<T>(), nowhere<T>(), start_values_, now, T(0)}, record);
  }

  template <class Record>
  KOKKOS_FUNCTION void pass_instant(const typename Instants<System, Stepper>::Arrival& arrival,
                                    const Record& record) {
    record.note_peaks();
    instants_.pass(arrival, stepper_.start_derivative(), record);
    instants_.schedule.plan_after_instant();
  }

  /// Returns where an accepted step may hold a root.
  KOKKOS_FORCEINLINE_FUNCTION Mask screen_for_roots(const Step<T>& step, const Mask& accepted) {
    return accepted && search_.screen_for_roots(path_, step, is_adaptive() ? lanes_.size : T(0),
                                                tolerances_.atols(), lanes_.memory);
  }

  /// A search costs the bank some steps, however few lanes need it. So those lanes take their step back, and
  /// attempt the same again, until that has wasted as much.
  KOKKOS_FORCEINLINE_FUNCTION void defer_root_search(const Mask& may_hold_root, Attempt& attempt) {
    if (System::lanes == 1 || !is_adaptive() || !covey::any_of(may_hold_root)) return;
    // In the units of `derivative_cost`. A step of the cheapest model is worth a seventh of a search.
    constexpr int cost_of_search = 300;
    constexpr int cost_of_cheapest_step = 50;
    const int steps_of_search =
        1 + cost_of_search / (system_.shape().derivative_cost + cost_of_cheapest_step);
    const int waiting = total_of(covey::select(may_hold_root, T(1), T(0)));
    const int working = total_of(covey::select(attempt.active, T(1), T(0)));
    wasted_steps_ += waiting;
    if (2 * waiting > working || 2 * wasted_steps_ > working * steps_of_search) {
      wasted_steps_ = 0;
      return;
    }
    set_where(may_hold_root, lanes_.size, attempt.before.size);
    set_where(may_hold_root, lanes_.ideal, attempt.before.ideal);
    set_where(may_hold_root, lanes_.allowed_steps, attempt.before.allowed_steps);
    set_where(may_hold_root, lanes_.stiffness, attempt.before.stiffness);
    attempt.accepted = attempt.accepted && !may_hold_root;
  }

  /// Searches an accepted step, keeps it up to its first root, and passes any instant at which it ends.
  template <class Record>
  KOKKOS_FUNCTION void search_and_keep(Step<T>& step, const Mask& accepted, const Record& record) {
    const Found found = search(step, accepted);
    const Mask is_cut = step.cut < T(1);
    Mask is_whole = accepted && !is_cut;
    if (!is_adaptive()) is_whole = is_whole && step.reached == (lanes_.offset + T(1)) * lanes_.size;
    const T reached = covey::select(is_cut, covey::fma(step.cut, step.from.h, lanes_.elapsed), step.reached);
    const Mask is_scheduled = lanes_.or_just_short_of(lanes_.next_instant) <= lanes_.direction * reached;
    const Mask here = accepted && (found.root || is_scheduled);
    if (saves_times()) {
      // A time at an instant waits for the state after it.
      const T before_instant = lanes_.or_just_short_of(lanes_.direction * reached);
      saved_times_.save(
          step, accepted,
          features().events > 0 ? covey::select(here, before_instant, T(HUGE_VAL)) : T(HUGE_VAL), record);
    }
    if (covey::any_of(is_cut)) {
      const T* at_cut = path_.at(step, covey::min(step.cut, T(1)));
      for (int k = 0; k < system_.states(); ++k) path_.end[k] = at_cut[k];
      attempts_.has_start_derivative = false;
      if (is_adaptive()) judge_.follow_cut(step, is_cut && !found.at_once);
    }
    step.reached = reached;
    if (attempts_.has_noise()) noisy_steps_.keep(step, accepted, is_whole);
    attempts_.keep(step, accepted, is_adaptive() ? accepted : is_whole);
    if (covey::any_of(found.root)) note_stops(found.root);
    if (features().has_instants()) pass_instants(step, accepted, here, found, record);
    lanes_.end(found.root && lanes_.stop > T(0), Status::stopped);
    if (is_adaptive()) return judge_.end_those_out_of_time(accepted);
    lanes_.end(accepted && lanes_.pieces >= T(int{most_pieces}), Status::chattering);
    // The step in which a sample ends counts.
    set_where(accepted && !is_whole && lanes_.outcome != T(0), lanes_.accepted, lanes_.accepted + T(1));
  }

  KOKKOS_FORCEINLINE_FUNCTION Found search(Step<T>& step, const Mask& accepted) {
    Found found{nowhere<T>(), nowhere<T>(), T(HUGE_VAL)};
    if (features().conditions > 0) found = search_.search(path_, step, accepted, lanes_.memory);
    if (reductions_.exist()) {
      const Mask reduces = accepted && reductions_.have_started();
      if (covey::any_of(reduces))
        found.longest_step = covey::min(found.longest_step, reductions_.note_step(path_, step, reduces));
      if constexpr (Attempts<System, Stepper>::may_have_noise) {
        if (attempts_.has_noise() && covey::any_of(reduces))
          reductions_.note_excursions(path_, step, reduces, increments_, noisy_steps_);
      }
    }
    if (is_adaptive() && rules_.has_curves) judge_.limit_size(step, accepted, found.longest_step);
    return found;
  }

  /// Where several stops fire at once, the first in the model's list wins.
  KOKKOS_FUNCTION void note_stops(const Mask& located) {
    for (int k = features().stops - 1; k >= 0; --k) {
      const Mask stops = fires<T>(rules_.watches[k].trigger, search_.before()[k], lanes_.memory[k]);
      set_where(located && stops, lanes_.stop, T(k + 1));
    }
    if ((system_.directions() == 0 && !lanes_.is_taped()) || features().has_instants()) return;
    instants_.find_shifts(located, search_.before(), lanes_.now(is_adaptive()));
    instants_.shifts.stop(located && lanes_.stop > T(0));
  }

  template <class Record>
  KOKKOS_FORCEINLINE_FUNCTION void pass_instants(const Step<T>& step, const Mask& accepted, const Mask& here,
                                                 const Found& found, const Record& record) {
    set_where(accepted && !here, lanes_.memory[features().mark(crowding_row)], T(0));
    if (features().modes > 0) {
      T& is_unfrozen = lanes_.memory[features().mode(unfrozen_mode)];
      set_where(accepted, is_unfrozen, T(0));
      lanes_.constants[unfrozen_mode] = is_unfrozen;
    }
    if (!covey::any_of(here)) return;
    pass_instant({here, nowhere<T>(), found.root, found.at_once, search_.before(), lanes_.now(is_adaptive()),
                  step.from.h},
                 record);
    attempts_.has_start_derivative = Stepper::derivative_function == Function::derivative;
    set_where(here, lanes_.ideal, T(0));
    if (features().modes > 0 && rules_.may_slide) judge_.follow_crowding(here);
  }

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
  Tolerances<System>& tolerances_;
  Stepper& stepper_;
  StepPath<System, Stepper>& path_;
  StepJudge<System, Stepper>& judge_;
  Increments<System>& increments_;
  NoisySteps<System>& noisy_steps_;
  Attempts<System, Stepper>& attempts_;
  RootSearch<System>& search_;
  Reductions<System>& reductions_;
  Instants<System, Stepper>& instants_;
  SavedTimes<System, Stepper>& saved_times_;
  Rows<T, System::known_conditions> start_values_;
  bool saves_times_;
  int wasted_steps_ = 0;
};

}  // namespace covey::stepwise
