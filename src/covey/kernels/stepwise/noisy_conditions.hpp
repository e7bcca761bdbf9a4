#pragma once

#include "covey/kernels/stepwise/increments.hpp"
#include "covey/kernels/stepwise/root_search.hpp"
#include "covey/steppers/quiet_step.hpp"

namespace covey::stepwise {

/// What a path with noise does to the conditions between the two ends of a piece of a step. By the reflection
/// principle, both of its cases are a mirror image of the noise. The StepInputs must be set.
template <class System>
class NoisyConditions {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION NoisyConditions(const System& system, const Rules& rules, Lanes<System>& lanes,
                                  Increments<System>& increments, Arena<T>& arena)
      : system_(system),
        rules_(rules),
        lanes_(lanes),
        increments_(increments),
        loadings_(arena, system.features().loadings),
        at_start_(arena, count()),
        at_end_(arena, count()),
        probed_(arena, count()),
        came_from_(arena, count()),
        is_left_alone_(arena, count()),
        unshifted_(arena, increments.processes()),
        beyond_(arena, count() > 0 ? system.states() : 0),
        sent_back_(arena, count() > 0 ? system.states() : 0) {}

  /// Those of the reduced helpers follow those of the conditions.
  KOKKOS_FORCEINLINE_FUNCTION const T* loadings(int k) { return loadings_ + k * increments_.processes(); }

  /// Comes first for each piece. A path that stands at a wall would meet it again without end, so it is
  /// reflected without a firing.
  KOKKOS_FUNCTION void reflect_at_walls(const StepStart<T>& from, const T& end_time, T* end,
                                        const Mask& active) {
    if (system_.features().loadings == 0) return;
    system_.code().loadings(from.t, from.y, from.constants, loadings_);
    if (count() == 0) return;
    system_.code().conditions(end_time, end, from.constants, at_end_);
    for (int k = 0; k < count(); ++k) is_left_alone_[k] = T(0);
    for (int event = 0; event < system_.features().events; ++event) {
      const int k = rules_.events[event].condition;
      if (k < 0) continue;
      const T variance = increments_.variance_of(loadings(k));
      const Mask stands = active && stands_on_root(k, variance * lanes_.size / from.h);
      const T side = side_before_firing(k, stands);
      if (!covey::any_of(stands)) continue;
      const Mask is_wall = stands && sends_back(event, from, end_time, side, variance);
      set_where(is_wall || (stands && lanes_.pieces > T(0)), is_left_alone_[k], T(1));
      set_where(is_wall, lanes_.memory[k], side * T(Real{on_root<Real>}));
      // Its true count is endless, and any other would grow as the step shrinks.
      T& firings = lanes_.memory[system_.features().count(event)];
      set_where(is_wall, firings, covey::min(firings, T(1)));
      const Mask is_beyond = is_wall && side * at_end_[k] < T(0);
      if (!covey::any_of(is_beyond)) continue;
      shift(k, is_beyond, T(-2) * at_end_[k] / variance);
      increments_.advance(from, end);
      system_.code().conditions(end_time, end, from.constants, at_end_);
    }
    for (int k = 0; k < count(); ++k) at_start_[k] = lanes_.memory[k];
  }

  KOKKOS_FUNCTION Mask fire_at_end() { return any_fires(at_end_); }

  /// Whether the piece can get to this point without a firing.
  KOKKOS_FUNCTION Mask allow(const T& t, const T* y) {
    if (count() > 0) system_.code().conditions(t, y, lanes_.constants, probed_);
    return !any_fires(probed_);
  }

  /// A condition may touch zero and return, with the probability of a Brownian bridge. Such a path gets there
  /// as one does that ends as far beyond zero, and the search for roots finds that. Returns whether any did.
  KOKKOS_FUNCTION bool mirror_those_that_touch(const Mask& active) {
    Mask open = active && !fire_at_end();
    bool has_mirrored = false;
    for (int k = 0; k < count(); ++k) {
      const T& start = at_start_[k];
      const T variance = increments_.variance_of(loadings(k));
      const Mask is_near = open && is_left_alone_[k] == T(0) &&
                           fires<T>(rules_.watches[k].trigger, start, -at_end_[k]) &&
                           !quiet::has_not_touched(start, at_end_[k], variance);
      if (!covey::any_of(is_near)) continue;
      const Mask touches =
          is_near && T(2) * start * at_end_[k] < variance * increments_.wiener.draw_for_bridge(k);
      shift(k, touches, T(-2) * at_end_[k] / variance);
      open = open && !touches;
      has_mirrored = has_mirrored || covey::any_of(touches);
    }
    return has_mirrored;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int count() const {
    return increments_.has_noise() ? system_.features().conditions : 0;
  }

  KOKKOS_FUNCTION Mask any_fires(const T* values) {
    Mask any = nowhere<T>();
    for (int k = 0; k < count(); ++k)
      any = any || fires<T>(rules_.watches[k].trigger, at_start_[k], values[k]);
    return any;
  }

  KOKKOS_FUNCTION void shift(int condition, const Mask& where, const T& factor) {
    for (int p = 0; p < increments_.processes(); ++p) {
      T& normal = increments_.normal(p);
      set_where(where, normal, covey::fma(factor, loadings(condition)[p], normal));
    }
  }

  KOKKOS_FUNCTION Mask has_just_fired() {
    return lanes_.memory[system_.features().mark(last_instant_row)] == lanes_.now(false) &&
           (lanes_.pieces > T(0) || lanes_.elapsed != T(0));
  }

  /// Just after a firing the margin is wider, since in float32 a root may be located that badly.
  KOKKOS_FUNCTION Mask stands_on_root(int k, const T& variance_of_step) {
    const T margin = covey::select(has_just_fired(), T(1e-2), T(1e-6));
    return lanes_.memory[k] * lanes_.memory[k] < margin * variance_of_step;
  }

  /// The sign of the values from which a condition fires; 0 if that is not known.
  KOKKOS_FUNCTION T side_before_firing(int k, const Mask& stands) {
    const Trigger trigger = rules_.watches[k].trigger;
    if (trigger != Trigger::crossing) return T(trigger == Trigger::falling ? 1 : -1);
    const T& value = lanes_.memory[k];
    const T side = covey::select(value > T(0), T(1), covey::select(value < T(0), T(-1), T(0)));
    // A step that has ended right on the root counts as being past it.
    const Mask is_past = has_just_fired() && covey::abs(value) == T(Real{on_root<Real>});
    const Mask is_new_step = lanes_.pieces == T(0) && lanes_.longest_piece == T(1);
    set_where(!stands || is_new_step, came_from_[k], covey::select(is_past, -side, side));
    return came_from_[k];
  }

  /// Tries the event on a path that ends one standard deviation beyond the root. A wall puts that back on the
  /// root or nearby, whereas a counter leaves it, and a reset sends it far away.
  KOKKOS_FUNCTION Mask sends_back(int event, const StepStart<T>& from, const T& end_time, const T& side,
                                  const T& variance) {
    const int k = rules_.events[event].condition;
    const T deviation = covey::sqrt(variance);
    for (int p = 0; p < increments_.processes(); ++p) unshifted_[p] = increments_.normal(p);
    shift(k, variance > T(0), -covey::fma(side, deviation, at_end_[k]) / variance);
    increments_.advance(from, beyond_);
    for (int p = 0; p < increments_.processes(); ++p) increments_.normal(p) = unshifted_[p];
    // No derivative is taken through a crossing with noise, so the time needs no shifts after it.
    system_.code().after_event(event, &end_time, lanes_.memory + system_.features().position(0), beyond_,
                               from.constants, sent_back_);
    system_.code().conditions(end_time, sent_back_, from.constants, probed_);
    const T distance = side * probed_[k];
    return side != T(0) && distance > T(-0.01) * deviation && distance < T(3) * deviation;
  }

  static constexpr int known_conditions = known_with_noise<System>(System::known_conditions);

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
  Increments<System>& increments_;
  Rows<T, System::known_loadings> loadings_;
  Rows<T, known_conditions> at_start_, at_end_, probed_, came_from_;
  Rows<T, known_conditions> is_left_alone_;  ///< 1 if it stands on its root, which it would touch for ever
  Rows<T, System::known_processes> unshifted_;
  Rows<T, (known_conditions != 0 ? System::known_states : 0)> beyond_, sent_back_;
};

}  // namespace covey::stepwise
