#pragma once

#include "covey/detail/kernels/stepwise/hazard_guard.hpp"
#include "covey/detail/kernels/stepwise/noisy_steps.hpp"
#include "covey/detail/kernels/stepwise/step_judge.hpp"
#include "covey/detail/methods/explicit_stepper.hpp"

namespace covey::stepwise {

/// The hot loop: every lane attempts a step, and accepts or rejects it by itself. It knows nothing of roots,
/// instants, reductions or saved times, but for how far each lane may go before one of those needs attention.
template <class System, class Stepper>
class Attempts {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  /// What the judgement of a step changes in a lane, so that the step can be taken back.
  struct Controller {
    T size, ideal, allowed_steps, stiffness;
  };

  struct Attempt {
    Step<T> step;
    Mask active, accepted;
    Controller before;
  };

  /// `controls_interpolant` is for a run that relies on the states within each step.
  KOKKOS_FUNCTION Attempts(const System& system, const Timeline& timeline, bool controls_interpolant,
                           Lanes<System>& lanes, Tolerances<System>& tolerances, Stepper& stepper,
                           StepPath<System, Stepper>& path, StepJudge<System, Stepper>& judge,
                           Increments<System>& increments, NoisySteps<System>& noisy_steps)
      : system_(system),
        timeline_(timeline),
        lanes_(lanes),
        tolerances_(tolerances),
        stepper_(stepper),
        path_(path),
        judge_(judge),
        increments_(increments),
        noisy_steps_(noisy_steps),
        controls_interpolant_(controls_interpolant) {}

  /// Makes at most `most` attempts and returns their number. It ends when a lane has no attempt left, or
  /// after `attend(attempt)`, which it calls in place of `keep` where a step reaches the lane's `horizon`.
  template <class Attend, class NotePeaks>
  KOKKOS_FORCEINLINE_FUNCTION int run(int most, Mask active, const T& horizon, const Attend& attend,
                                      const NotePeaks& note_peaks) {
    for (int count = 1; true; ++count) {
      Attempt attempt = try_step(active);
      const bool needs_attention = covey::any_of(!(covey::abs(attempt.step.reached) < horizon));
      if (needs_attention) {
        attend(attempt);
      } else {
        keep(attempt.step, attempt.accepted, attempt.accepted);
      }
      if (is_adaptive()) judge_.end_those_at_their_ends(attempt.accepted);
      note_peaks();
      if (needs_attention || count == most || covey::any_of(active && lanes_.allowed_steps == T(0)))
        return count;
    }
  }

  /// `counts` is where this is one of the sample's steps, and not a piece of one.
  KOKKOS_FORCEINLINE_FUNCTION void keep(const Step<T>& step, const Mask& accepted, const Mask& counts) {
    if constexpr (!is_taylor) {
      if (lanes_.is_taped())
        lanes_.add_to_tape(system_, Tape<T>::Kind::step, 0, accepted, path_.interpolant(step),
                           stepper_.dense_rows() * system_.states(), step.from.t, step.from.h,
                           covey::min(step.cut, T(1)), lanes_.origin, lanes_.elapsed);
    }
    T* first = stepper_.start_derivative();
    const T* last = stepper_.end_derivative();
    T* const y = lanes_.y;
    const T* const end = path_.end;
    const Mask where = accepted;
    for (int k = 0, n = system_.states(); k < n; ++k) set_where(where, y[k], end[k]);
    for (int k = 0, n = stepper_.derivative_rows(); k < n; ++k) set_where(where, first[k], last[k]);
    const T moved = covey::select(counts, T(1), T(0));
    set_where(accepted, lanes_.elapsed, step.reached);
    lanes_.accepted = lanes_.accepted + moved;
    if (is_adaptive()) return;
    lanes_.offset = lanes_.offset + moved;
    lanes_.allowed_steps = lanes_.allowed_steps - moved;
    const T part = covey::fma(covey::min(step.cut, T(1)), step.from.h, step.start);
    set_where(accepted, lanes_.part, covey::select(counts, T(0), part));
    set_where(accepted, lanes_.pieces, covey::select(counts, T(0), lanes_.pieces + T(1)));
  }

  KOKKOS_FORCEINLINE_FUNCTION void find_start_derivative() {
    if (has_start_derivative) return;
    call<Stepper::derivative_function>(system_, lanes_.now(is_adaptive()), lanes_.y, lanes_.constants,
                                       stepper_.start_derivative());
    has_start_derivative = true;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_adaptive() const {
    return KnowsRun<System> ? is_known_adaptive : !is_runge_kutta || timeline_.is_adaptive();
  }

  static constexpr bool is_runge_kutta = Stepper::kind == StepperKind::runge_kutta;
  static constexpr bool is_taylor = Stepper::kind == StepperKind::taylor;
  static constexpr bool may_have_noise = is_runge_kutta && System::known_processes != 0;
  KOKKOS_FORCEINLINE_FUNCTION bool has_noise() const { return may_have_noise && increments_.has_noise(); }

  /// Whether the stepper's first stage is the derivative at the lanes' states. Whatever else moves them
  /// resets it.
  bool has_start_derivative = false;

 private:
  static constexpr bool is_known_adaptive = facts_of(scheme_or<System>(Scheme::rk4)).is_adaptive;

  KOKKOS_FORCEINLINE_FUNCTION Attempt try_step(Mask active) {
    const Controller before{lanes_.size, lanes_.ideal, lanes_.allowed_steps, lanes_.stiffness};
    if (!has_noise()) find_start_derivative();
    if constexpr (is_taylor) judge_.fit_size_to_series(active);
    Step<T> step = is_adaptive() ? judge_.next_step() : next_fixed_step();
    take(step, active);
    const Mask accepted = is_adaptive() ? judge(step, active) : judge_fixed(active);
    if constexpr (Stepper::is_implicit) {
      if (stepper_.switches())
        set_where(active, lanes_.stiffness,
                  stepper_.stiffness_after(step.from, lanes_.stiffness, tolerances_));
    }
    return {step, active, accepted, before};
  }

  /// Leaves `active` true in the lanes that have attempted the step.
  KOKKOS_FORCEINLINE_FUNCTION void take(Step<T>& step, Mask& active) {
    if constexpr (Stepper::is_implicit) {
      if (stepper_.switches()) active = stepper_.choose(lanes_.stiffness, active);
    } else if constexpr (is_runge_kutta) {
      if constexpr (may_have_noise) {
        if (has_noise()) return noisy_steps_.take(path_, step, active);
      }
      if (increments_.exist()) return increments_.take(path_, step);
    }
    path_.take(step);
  }

  /// The rest of the lane's step, or its piece up to a scheduled instant.
  KOKKOS_FORCEINLINE_FUNCTION Step<T> next_fixed_step() {
    const T base = covey::fma(lanes_.offset, lanes_.size, lanes_.origin);
    const T count = lanes_.offset + T(1);
    Step<T> step{{base + lanes_.part, lanes_.size - lanes_.part, lanes_.y, lanes_.constants},
                 base,
                 lanes_.part,
                 count * lanes_.size,
                 covey::fma(count, lanes_.size, lanes_.origin),
                 T(2)};
    if (!system_.features().has_instants()) return step;
    const Mask is_split = lanes_.next_instant < lanes_.or_just_short_of(covey::abs(step.reached));
    set_where(is_split, step.reached, lanes_.direction * lanes_.next_instant);
    const T end = step.reached - lanes_.offset * lanes_.size;
    set_where(is_split, step.from.h, end - lanes_.part);
    set_where(is_split, step.end_time, base + (lanes_.part + step.from.h));
    return step;
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask judge(const Step<T>& step, const Mask& active) {
    set_where(active, lanes_.allowed_steps, lanes_.allowed_steps - T(1));
    const Mask accepted = judge_.judge(path_, step, active, controls_interpolant_ || lanes_.is_taped());
    if (!system_.features().has_hazards) return accepted;
    return keep_clear_of_hazards(system_, tolerances_, lanes_, path_, step, accepted, judge_.spare_rows());
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask judge_fixed(const Mask& active) {
    const Mask is_sound = all_finite<T>(path_.end, system_.own_states());
    lanes_.end(active && !is_sound, Status::non_finite);
    return active && is_sound;
  }

  const System& system_;
  const Timeline& timeline_;
  Lanes<System>& lanes_;
  Tolerances<System>& tolerances_;
  Stepper& stepper_;
  StepPath<System, Stepper>& path_;
  StepJudge<System, Stepper>& judge_;
  Increments<System>& increments_;
  NoisySteps<System>& noisy_steps_;
  bool controls_interpolant_;
};

}  // namespace covey::stepwise
