#pragma once

#include "covey/detail/kernels/stepwise/hazard_guard.hpp"
#include "covey/detail/kernels/stepwise/instants.hpp"
#include "covey/detail/kernels/stepwise/quiet_steps.hpp"
#include "covey/detail/kernels/stepwise/reductions.hpp"
#include "covey/detail/kernels/stepwise/sample_io.hpp"
#include "covey/detail/kernels/stepwise/step_judge.hpp"
#include "covey/detail/methods/explicit_stepper.hpp"

namespace covey::stepwise {

/// Has all lanes attempt a step together. Each accepts or rejects it, meets its roots and instants and passes
/// its saved times by itself. All that a lane carries from one attempt to the next is also kept in the
/// planes, or is computed again by `prime`, so a pause between any two changes no bit.
///
/// A Record takes what is not kept in the lanes: `save(y, lane)` a lane's state and `helpers` at its
/// `next_save`, returning the next; `keep(event, lane, now)` its state before a firing; and `note_peaks()`
/// the states on either side of one.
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
    WatchedStepper whole(system, sample_io, lanes, tolerances, stepper, path, judge, increments, noisy_steps,
                         quiet_steps, search, helpers, reductions, instants, arena);
    use(whole);
  }

  /// To be called after any lane is loaded.
  template <class Record>
  KOKKOS_FUNCTION void prime(const Record& record) {
    if (!is_adaptive()) set_where(lanes.part == T(0), lanes.elapsed, lanes.offset * lanes.size);
    const T now = lanes.now(is_adaptive());
    call<Function::prepare>(system_, lanes.parameters, lanes.constants);
    increments_.clear();
    tolerances.prime();
    const Mask is_new = lanes.is_new > T(0);
    lanes.is_new = T(0);
    if (features().has_instants()) {
      begin_instants(now, record);
    } else if ((features().stops > 0 || system_.directions() > 0) && covey::any_of(is_new)) {
      begin_without_instants(is_new, now);
    }
    if (features().conditions > 0 && covey::any_of(is_new)) end_those_without_a_level(is_new);
    has_first_slope_ = false;
    if (!is_adaptive() || !covey::any_of(is_new)) return;
    note_peaks();
    tolerances.prime();
    find_first_slope();
    const Mask moves = is_new && lanes.span != T(0);
    const Mask is_singular = moves && !all_finite(stepper_.first_slope(), system_.states());
    if (covey::any_of(is_singular)) judge_.start_past_singularity(is_singular);
    lanes.end(moves && !all_finite(stepper_.first_slope(), system_.own_states()), Status::non_finite);
    set_where(is_new, lanes.size, judge_.first_size(lanes.now(true), sample_io_.rules.has_curves));
  }

  /// Returns the steps that the bank has computed: one, after any that are quiet.
  template <class Record>
  KOKKOS_FUNCTION int attempt(const Record& record) {
    Mask active = lanes.allowed_steps > T(0);
    const int quiet =
        !is_adaptive() && system_.shape().has_quiet_steps && !lanes.is_taped() ? take_quiet_steps(active) : 0;
    if (quiet > 0 && !covey::any_of(active)) return quiet;
    Step<T> step = is_adaptive() ? judge_.next_step() : next_fixed_step();
    take(step, active);
    const Pace pace{lanes.size, lanes.ideal, lanes.allowed_steps};
    Mask accepted = is_adaptive() ? judge(step, active) : judge_fixed(active);
    const Mask waits =
        features().conditions > 0 ? put_off(glance(step, accepted), active, pace) : nowhere<T>();
    accepted = accepted && !waits;
    if constexpr (Stepper::is_implicit) {
      if (stepper_.switches())
        set_where(active && !waits, lanes.stiffness,
                  stepper_.stiffness_after(step.from, lanes.stiffness, tolerances));
    }
    if (is_searched() || features().has_instants() || has_noise()) {
      look_and_keep(step, accepted, record);
    } else {
      if (saves_times()) save_times(step, accepted, T(HUGE_VAL), record);
      keep(step, accepted, accepted);
    }
    if (is_adaptive()) judge_.end_those_at_their_ends(accepted);
    return quiet + 1;
  }

  KOKKOS_FORCEINLINE_FUNCTION void evaluate_helpers() {
    helpers_.evaluate(lanes.now(is_adaptive()), lanes.y, lanes.constants, lanes.helpers);
  }

  KOKKOS_FORCEINLINE_FUNCTION void note_peaks() {
    if (tolerances.notes_helpers()) evaluate_helpers();
    tolerances.note_peaks(sample_io_.rules);
  }

  /// To be called before any lane is stored.
  KOKKOS_FORCEINLINE_FUNCTION void prepare_to_store() {
    evaluate_helpers();
    if (system_.directions() > 0 && sample_io_.rules.may_move_end())
      call<Function::derivative>(system_, lanes.now(is_adaptive()), lanes.y, lanes.constants, lanes.slope);
  }

  Lanes<System>& lanes;
  Tolerances<System>& tolerances;

 private:
  KOKKOS_FUNCTION WatchedStepper(const System& system, const SampleIo<Real>& sample_io,
                                 Lanes<System>& own_lanes, Tolerances<System>& own_tolerances,
                                 Stepper& stepper, StepPath<System, Stepper>& path,
                                 StepJudge<System, Stepper>& judge, Increments<System>& increments,
                                 NoisySteps<System>& noisy_steps, QuietSteps<System>& quiet_steps,
                                 RootSearch<System>& search, HelperValues<System>& helpers,
                                 Reductions<System>& reductions, Instants<System, Stepper>& instants,
                                 Arena<T>& arena)
      : lanes(own_lanes),
        tolerances(own_tolerances),
        system_(system),
        sample_io_(sample_io),
        stepper_(stepper),
        path_(path),
        judge_(judge),
        increments_(increments),
        noisy_steps_(noisy_steps),
        quiet_steps_(quiet_steps),
        search_(search),
        helpers_(helpers),
        reductions_(reductions),
        instants_(instants),
        start_values_(arena, system.features().conditions) {}

  using Found = typename RootSearch<System>::Found;
  /// What the judgement of an accepted step changes in a lane.
  struct Pace {
    T size, ideal, allowed_steps;
  };
  /// A fixed step may have so many pieces. Beyond that its events have piled up, as they do at a single time.
  static constexpr int most_pieces = 1 << 16;
  static constexpr bool may_have_noise = !Stepper::is_implicit && System::known_processes != 0;

  KOKKOS_FORCEINLINE_FUNCTION bool is_adaptive() const {
    constexpr bool is_known_so = facts_of(scheme_or<System>(Scheme::rk4)).is_adaptive;
    return KnowsRun<System> ? is_known_so : Stepper::is_implicit || sample_io_.timeline.is_adaptive();
  }
  KOKKOS_FORCEINLINE_FUNCTION Features features() const { return system_.features(); }
  KOKKOS_FORCEINLINE_FUNCTION bool has_noise() const { return may_have_noise && increments_.has_noise(); }
  KOKKOS_FORCEINLINE_FUNCTION bool saves_times() const {
    return may_save_times<System> && sample_io_.time_count > 0;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool has_reductions() const { return reductions_.exist(); }
  KOKKOS_FORCEINLINE_FUNCTION bool is_searched() const {
    return features().conditions > 0 || has_reductions();
  }

  KOKKOS_FORCEINLINE_FUNCTION void find_first_slope() {
    if (has_first_slope_) return;
    call<Function::derivative>(system_, lanes.now(is_adaptive()), lanes.y, lanes.constants,
                               stepper_.first_slope());
    has_first_slope_ = true;
  }

  /// Leaves `active` true in the lanes that have attempted the step.
  KOKKOS_FORCEINLINE_FUNCTION void take(Step<T>& step, Mask& active) {
    if (!has_noise()) find_first_slope();
    if constexpr (Stepper::is_implicit) {
      if (stepper_.switches()) active = stepper_.choose(lanes.stiffness, active);
    } else {
      if constexpr (may_have_noise) {
        if (has_noise()) return noisy_steps_.take(path_, step, active);
      }
      if (increments_.exist()) return increments_.take(path_, step);
    }
    path_.take(step);
  }

  KOKKOS_FUNCTION void evaluate_conditions(const Mask& where) {
    if (features().conditions == 0) return;
    call<Function::conditions>(system_, lanes.now(is_adaptive()), lanes.y, lanes.constants, start_values_);
    for (int k = 0; k < features().conditions; ++k) set_where(where, lanes.memory[k], start_values_[k]);
  }

  /// A condition that is NaN because of its parameters could never fire. One that is so because of the states
  /// may yet come into its domain.
  KOKKOS_FUNCTION void end_those_without_a_level(const Mask& is_new) {
    Mask lacks_value = nowhere<T>();
    for (int k = 0; k < sample_io_.rules.first_switch; ++k) {
      if (k < features().stops || sample_io_.rules.watches[k].trigger != Trigger::when)
        lacks_value = lacks_value || is_nan(lanes.memory[k]);
    }
    if (!covey::any_of(lacks_value)) return;
    for (int k = 0; k < system_.shape().constants; ++k)
      lanes.end(is_new && lacks_value && is_nan(lanes.constants[k]), Status::non_finite);
  }

  KOKKOS_FUNCTION void begin_without_instants(const Mask& is_new, const T& now) {
    evaluate_conditions(is_new);
    for (int k = features().stops - 1; k >= 0; --k) {
      if (sample_io_.rules.watches[k].trigger == Trigger::when)
        set_where(is_new && lanes.memory[k] > T(0), lanes.stop, T(k + 1));
    }
    lanes.end(is_new && lanes.stop > T(0), Status::stopped);
    if (system_.directions() == 0) return;
    instants_.shifts.begin(now);
    instants_.begin_tangents(is_new);
    instants_.shifts.stop(is_new && lanes.stop > T(0));
  }

  template <class Record>
  KOKKOS_FUNCTION void begin_instants(const T& now, const Record& record) {
    lanes.hand_over_modes(features());
    const Mask begins = lanes.must_begin > T(0);
    if (!covey::any_of(begins)) return instants_.schedule.plan();
    lanes.must_begin = T(0);
    set_where(begins, lanes.memory[features().mark(has_begun_row)], T(1));
    set_where(begins, lanes.memory[features().mark(reduced_from_row)], T(NAN));
    instants_.settle(begins, now, true);
    evaluate_conditions(begins);
    instants_.schedule.seek_start(begins);
    pass_instant({begins, begins, nowhere<T>(), nowhere<T>(), start_values_, now, T(0)}, record);
  }

  template <class Record>
  KOKKOS_FUNCTION void pass_instant(const typename Instants<System, Stepper>::Arrival& arrival,
                                    const Record& record) {
    record.note_peaks();
    instants_.pass(arrival, stepper_.first_slope(), record);
    instants_.schedule.plan_after_instant();
  }

  /// Leaves `active` true where the next step needs a look.
  KOKKOS_FUNCTION int take_quiet_steps(Mask& active) {
    Mask is_barred = has_reductions() ? reductions_.have_started() : nowhere<T>();
    if (has_noise()) is_barred = is_barred || noisy_steps_.are_too_fast();
    const auto burst = quiet_steps_.take(is_barred);
    active = burst.is_held;
    if (burst.length == 0) return 0;
    has_first_slope_ = false;
    evaluate_conditions(burst.moved);
    if (features().has_instants()) set_where(burst.moved, lanes.memory[features().mark(crowding_row)], T(0));
    return burst.length;
  }

  /// The rest of the lane's step, or its piece up to a scheduled instant.
  KOKKOS_FORCEINLINE_FUNCTION Step<T> next_fixed_step() {
    const T base = covey::fma(lanes.offset, lanes.size, lanes.origin);
    const T count = lanes.offset + T(1);
    Step<T> step{{base + lanes.part, lanes.size - lanes.part, lanes.y, lanes.constants},
                 base,
                 lanes.part,
                 count * lanes.size,
                 covey::fma(count, lanes.size, lanes.origin),
                 T(2)};
    if (!features().has_instants()) return step;
    const Mask is_split = lanes.next_instant < lanes.or_just_short_of(covey::abs(step.reached));
    set_where(is_split, step.reached, lanes.direction * lanes.next_instant);
    const T end = step.reached - lanes.offset * lanes.size;
    set_where(is_split, step.from.h, end - lanes.part);
    set_where(is_split, step.end_time, base + (lanes.part + step.from.h));
    return step;
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask judge(const Step<T>& step, const Mask& active) {
    set_where(active, lanes.allowed_steps, lanes.allowed_steps - T(1));
    const Mask accepted = judge_.judge(path_, step, active, is_searched() || lanes.is_taped());
    if (!features().has_hazards) return accepted;
    return keep_clear_of_hazards(system_, tolerances, lanes, path_, step, accepted, judge_.spare_rows());
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask judge_fixed(const Mask& active) {
    const Mask is_sound = all_finite<T>(path_.end, system_.own_states());
    lanes.end(active && !is_sound, Status::non_finite);
    return active && is_sound;
  }

  /// Returns where an accepted step needs a close look.
  KOKKOS_FORCEINLINE_FUNCTION Mask glance(const Step<T>& step, const Mask& accepted) {
    return accepted &&
           search_.glance(path_, step, is_adaptive() ? lanes.size : T(0), tolerances.atols(), lanes.memory);
  }

  /// A close look costs the bank some steps, however few lanes need it. So they drop their step, and take the
  /// same again, until that has wasted as much. Returns where they do.
  KOKKOS_FORCEINLINE_FUNCTION Mask put_off(const Mask& needs_look, const Mask& active, const Pace& pace) {
    if (System::lanes == 1 || !is_adaptive() || !covey::any_of(needs_look)) return nowhere<T>();
    const int waiting = total_of(covey::select(needs_look, T(1), T(0)));
    const int working = total_of(covey::select(active, T(1), T(0)));
    const int cost = system_.shape().derivative_cost;
    wasted_steps_ += waiting;
    // The costlier the model, the less a look weighs beside a step.
    if (2 * waiting > working || 2 * wasted_steps_ > working * (1 + 300 / (cost + 50))) {
      wasted_steps_ = 0;
      return nowhere<T>();
    }
    set_where(needs_look, lanes.size, pace.size);
    set_where(needs_look, lanes.ideal, pace.ideal);
    set_where(needs_look, lanes.allowed_steps, pace.allowed_steps);
    return needs_look;
  }

  /// Searches an accepted step, keeps it up to its first root, and passes any instant at which it ends.
  template <class Record>
  KOKKOS_FUNCTION void look_and_keep(Step<T>& step, const Mask& accepted, const Record& record) {
    const Found found = search(step, accepted);
    const Mask is_cut = step.cut < T(1);
    Mask is_whole = accepted && !is_cut;
    if (!is_adaptive()) is_whole = is_whole && step.reached == (lanes.offset + T(1)) * lanes.size;
    const T reached = covey::select(is_cut, covey::fma(step.cut, step.from.h, lanes.elapsed), step.reached);
    const Mask is_scheduled = lanes.or_just_short_of(lanes.next_instant) <= lanes.direction * reached;
    const Mask here = accepted && (found.root || is_scheduled);
    if (saves_times()) {
      // A time at an instant waits for the state after it.
      const T before_instant = lanes.or_just_short_of(lanes.direction * reached);
      save_times(step, accepted,
                 features().events > 0 ? covey::select(here, before_instant, T(HUGE_VAL)) : T(HUGE_VAL),
                 record);
    }
    if (covey::any_of(is_cut)) {
      const T* at_cut = path_.at(step, covey::min(step.cut, T(1)));
      for (int k = 0; k < system_.states(); ++k) path_.end[k] = at_cut[k];
      has_first_slope_ = false;
      if (is_adaptive()) judge_.follow_cut(step, is_cut && !found.at_once);
    }
    step.reached = reached;
    if (has_noise()) noisy_steps_.keep(step, accepted, is_whole);
    keep(step, accepted, is_adaptive() ? accepted : is_whole);
    if (covey::any_of(found.root)) note_stops(found.root);
    if (features().has_instants()) pass_instants(step, accepted, here, found, record);
    lanes.end(found.root && lanes.stop > T(0), Status::stopped);
    if (is_adaptive()) return judge_.end_those_out_of_time(accepted);
    lanes.end(accepted && lanes.pieces >= T(int{most_pieces}), Status::chattering);
    // The step in which a sample ends counts.
    set_where(accepted && !is_whole && lanes.outcome != T(0), lanes.accepted, lanes.accepted + T(1));
  }

  KOKKOS_FORCEINLINE_FUNCTION Found search(Step<T>& step, const Mask& accepted) {
    Found found{nowhere<T>(), nowhere<T>(), T(HUGE_VAL)};
    if (features().conditions > 0) found = search_.search(path_, step, accepted, lanes.memory);
    if (has_reductions()) {
      const Mask reduces = accepted && reductions_.have_started();
      if (covey::any_of(reduces))
        found.longest_step = covey::min(found.longest_step, reductions_.note_step(path_, step, reduces));
      if constexpr (may_have_noise) {
        if (has_noise() && covey::any_of(reduces))
          reductions_.note_excursions(path_, step, reduces, increments_, noisy_steps_);
      }
    }
    if (is_adaptive() && sample_io_.rules.has_curves) judge_.limit_size(step, accepted, found.longest_step);
    return found;
  }

  /// Where several stops fire at once, the first in the model's list wins.
  KOKKOS_FUNCTION void note_stops(const Mask& located) {
    for (int k = features().stops - 1; k >= 0; --k) {
      const Mask stops = fires<T>(sample_io_.rules.watches[k].trigger, search_.before()[k], lanes.memory[k]);
      set_where(located && stops, lanes.stop, T(k + 1));
    }
    if ((system_.directions() == 0 && !lanes.is_taped()) || features().has_instants()) return;
    instants_.find_shifts(located, search_.before(), lanes.now(is_adaptive()));
    instants_.shifts.stop(located && lanes.stop > T(0));
  }

  template <class Record>
  KOKKOS_FORCEINLINE_FUNCTION void pass_instants(const Step<T>& step, const Mask& accepted, const Mask& here,
                                                 const Found& found, const Record& record) {
    set_where(accepted && !here, lanes.memory[features().mark(crowding_row)], T(0));
    if (features().modes > 0) {
      T& is_unfrozen = lanes.memory[features().mode(unfrozen_mode)];
      set_where(accepted, is_unfrozen, T(0));
      lanes.constants[unfrozen_mode] = is_unfrozen;
    }
    if (!covey::any_of(here)) return;
    pass_instant({here, nowhere<T>(), found.root, found.at_once, search_.before(), lanes.now(is_adaptive()),
                  step.from.h},
                 record);
    has_first_slope_ = true;
    set_where(here, lanes.ideal, T(0));
    if (features().modes > 0 && sample_io_.rules.may_slide) judge_.follow_crowding(here);
  }

  /// Saves the times that the step has passed, and that are less than `limit` from the origin.
  template <class Record>
  KOKKOS_FUNCTION void save_times(const Step<T>& step, const Mask& accepted, const T& limit,
                                  const Record& record) {
    Mask is_smooth = nowhere<T>();
    for (bool is_first = true; true; is_first = false) {
      const T theta = (lanes.next_save - lanes.elapsed) / step.from.h;
      const Mask is_due =
          accepted && theta <= covey::min(step.cut, T(1)) && lanes.direction * lanes.next_save < limit;
      if (!covey::any_of(is_due)) return;
      if constexpr (Stepper::has_loose_interpolant) {
        // A cubic is seldom good enough to be worth the test.
        if (is_first && !is_searched() && stepper_.dense_rows() > cubic_rows)
          is_smooth = judge_.has_good_interpolant(path_, step);
      }
      const T* y = state_to_save(step, covey::max(theta, T(0)), is_due, is_smooth);
      helpers_.evaluate(lanes.origin + lanes.next_save, y, lanes.constants, lanes.helpers);
      for (std::uint64_t due = zeros_of(covey::select(is_due, T(0), T(1))); due != 0; due &= due - 1)
        set_lane(lanes.next_save, first_of(due), record.save(y, first_of(due)));
    }
  }

  /// An interpolant that the error control has not covered serves only for own states where it `is_smooth`.
  KOKKOS_FORCEINLINE_FUNCTION const T* state_to_save(const Step<T>& step, const T& theta,
                                                     [[maybe_unused]] const Mask& is_due,
                                                     [[maybe_unused]] const Mask& is_smooth) {
    if constexpr (Stepper::has_loose_interpolant) {
      if (!is_searched() && (system_.directions() > 0 || covey::any_of(is_due && !is_smooth))) {
        T* y = path_.by_shorter_step(step, theta, judge_.spare_rows());
        if (!covey::any_of(is_smooth)) return y;
        const T* interpolated = path_.at(step, theta);
        for (int k = 0; k < system_.own_states(); ++k) set_where(is_smooth, y[k], interpolated[k]);
        return y;
      }
    }
    T* y = path_.at(step, theta);
    if constexpr (may_have_noise) {
      if (has_noise()) noisy_steps_.put_on_path(step, theta, is_due, y);
    }
    return y;
  }

  /// `counts` is where this is one of the sample's steps, and not a piece of one.
  KOKKOS_FORCEINLINE_FUNCTION void keep(const Step<T>& step, const Mask& accepted, const Mask& counts) {
    if (lanes.is_taped())
      lanes.add_to_tape(system_, Tape<T>::Kind::step, 0, accepted, path_.interpolant(step),
                        stepper_.dense_rows() * system_.states(), step.from.t, step.from.h,
                        covey::min(step.cut, T(1)), lanes.origin, lanes.elapsed);
    T* first = stepper_.first_slope();
    const T* last = stepper_.last_slope();
    T* const y = lanes.y;
    const T* const end = path_.end;
    const Mask where = accepted;
    for (int k = 0, n = system_.states(); k < n; ++k) {
      set_where(where, y[k], end[k]);
      set_where(where, first[k], last[k]);
    }
    const T moved = covey::select(counts, T(1), T(0));
    set_where(accepted, lanes.elapsed, step.reached);
    lanes.accepted = lanes.accepted + moved;
    if (is_adaptive()) return;
    lanes.offset = lanes.offset + moved;
    lanes.allowed_steps = lanes.allowed_steps - moved;
    const T part = covey::fma(covey::min(step.cut, T(1)), step.from.h, step.start);
    set_where(accepted, lanes.part, covey::select(counts, T(0), part));
    set_where(accepted, lanes.pieces, covey::select(counts, T(0), lanes.pieces + T(1)));
  }

  const System& system_;
  const SampleIo<Real>& sample_io_;
  Stepper& stepper_;
  StepPath<System, Stepper>& path_;
  StepJudge<System, Stepper>& judge_;
  Increments<System>& increments_;
  NoisySteps<System>& noisy_steps_;
  QuietSteps<System>& quiet_steps_;
  RootSearch<System>& search_;
  HelperValues<System>& helpers_;
  Reductions<System>& reductions_;
  Instants<System, Stepper>& instants_;
  Rows<T, System::known_conditions> start_values_;
  bool has_first_slope_ = false;
  int wasted_steps_ = 0;
};

}  // namespace covey::stepwise
