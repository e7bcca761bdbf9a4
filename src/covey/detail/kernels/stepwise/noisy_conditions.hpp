#pragma once

#include "covey/detail/kernels/stepwise/root_search.hpp"
#include "covey/detail/kernels/stepwise/walls.hpp"
#include "covey/detail/methods/quiet_step.hpp"

namespace covey::stepwise {

/// What a path with noise does to the conditions between the two ends of a piece of a step.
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
        walls_(system, lanes, increments, arena),
        diffusion_(arena, system.features().condition_diffusion),
        at_start_(arena, count()),
        at_end_(arena, count()),
        probed_(arena, count()),
        came_from_(arena, count()),
        is_wall_(arena, count()),
        is_left_alone_(arena, count()),
        point_(arena, count() > 0 ? system.states() : 0) {}

  /// Those of the reduced helpers follow those of the conditions.
  KOKKOS_FORCEINLINE_FUNCTION const T* diffusion(int k) { return diffusion_ + k * increments_.processes(); }

  /// Comes first for each piece, with its StepInputs set. Only a sample's first contact with a wall is a
  /// firing.
  KOKKOS_FUNCTION void reflect_at_walls(const StepStart<T>& from, const T& end_time, T* end,
                                        const Mask& active) {
    if (system_.features().condition_diffusion == 0) return;
    call<Function::condition_diffusion>(system_, from.t, from.y, from.constants, diffusion_);
    if (count() == 0) return;
    call<Function::conditions>(system_, end_time, end, from.constants, at_end_);
    for (int k = 0; k < count(); ++k) {
      at_start_[k] = lanes_.memory[k];
      is_left_alone_[k] = is_wall_[k] = T(0);
    }
    walls_.forget();
    for (int event = 0; event < system_.features().events; ++event) {
      if (rules_.events[event].condition >= 0) reflect_at(event, from, end_time, end, active);
    }
    if (system_.features().events > 0) fire_at_the_end(end_time, end, active);
  }

  /// Comes before the search for roots, which must see a path at a wall as being inside it.
  KOKKOS_FUNCTION void keep_walls(const Mask& accepted) {
    for (int event = 0; event < system_.features().events; ++event) {
      const int k = rules_.events[event].condition;
      if (k < 0) continue;
      set_where(accepted, lanes_.memory[k], at_start_[k]);
      // Its true count is endless, and any other would grow as the step shrinks.
      set_where(accepted && is_wall_[k] > T(0), lanes_.memory[system_.features().count(event)], T(1));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void reflect(const T& t, T* y) { walls_.reflect(t, y); }

  /// The share of the straight way to this point that comes before any root; infinite if it has none.
  KOKKOS_FUNCTION T share_before_root(const T& t, const T* y) {
    T share(HUGE_VAL);
    if (count() > 0) call<Function::conditions>(system_, t, y, lanes_.constants, probed_);
    for (int k = 0; k < count(); ++k)
      set_where(fires_by(k, probed_), share, covey::min(share, at_start_[k] / (at_start_[k] - probed_[k])));
    return share;
  }

  /// A condition may touch zero and return, with the probability of a Brownian bridge. By the reflection
  /// principle, such a path gets there as one does that ends as far beyond zero, and the search for roots
  /// finds that. Returns where one did.
  KOKKOS_FUNCTION Mask mirror_those_that_touch(const Mask& active) {
    Mask open = active && !any_fires(at_end_);
    Mask has_mirrored = nowhere<T>();
    for (int k = 0; k < count(); ++k) {
      const T& start = at_start_[k];
      const T variance = increments_.variance_of(diffusion(k));
      const Mask is_near = open && is_left_alone_[k] == T(0) &&
                           fires<T>(rules_.watches[k].trigger, start, -at_end_[k]) &&
                           !quiet::has_not_touched(start, at_end_[k], variance);
      if (!covey::any_of(is_near)) continue;
      const Mask touches =
          is_near && T(2) * start * at_end_[k] < variance * increments_.wiener.draw_for_bridge(k);
      shift(k, touches, T(-2) * at_end_[k] / variance);
      open = open && !touches;
      has_mirrored = has_mirrored || touches;
    }
    return has_mirrored;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int count() const {
    return increments_.has_noise() ? system_.features().conditions : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask fires_by(int k, const T* values) {
    return fires<T>(rules_.watches[k].trigger, at_start_[k], values[k]);
  }

  KOKKOS_FUNCTION Mask any_fires(const T* values) {
    Mask any = nowhere<T>();
    for (int k = 0; k < count(); ++k) any = any || fires_by(k, values);
    return any;
  }

  KOKKOS_FUNCTION void reflect_at(int event, const StepStart<T>& from, const T& end_time, T* end,
                                  const Mask& active) {
    const int k = rules_.events[event].condition;
    const T variance = increments_.variance_of(diffusion(k));
    const Mask stands = active && stands_on_root(k, variance * lanes_.size / from.h);
    set_where(stands && lanes_.pieces > T(0), is_left_alone_[k], T(1));
    const T side = side_before_firing(k, stands);
    const T first = covey::max(side * lanes_.memory[k], T(0));
    const T last = side * at_end_[k];
    const T& firings = lanes_.memory[system_.features().count(event)];
    const Mask is_near = (stands || (active && firings > T(0) && first > T(0))) &&
                         !quiet::has_not_touched(first, last, variance);
    if (rules_.events[event].stop > 0 || !covey::any_of(is_near)) return;
    const Mask is_wall = walls_.push_back({event, k, side, diffusion(k)}, from, end_time, end, is_near);
    if (!covey::any_of(is_wall)) return;
    set_where(is_wall, is_left_alone_[k], T(1));
    set_where(is_wall, is_wall_[k], T(1));
    set_where(is_wall && stands, at_start_[k], side * T(Real{on_root<Real>}));
    call<Function::conditions>(system_, end_time, end, from.constants, at_end_);
  }

  KOKKOS_FUNCTION void fire_on_point(int event, const Mask& due, const T& t) {
    if (!covey::any_of(due)) return;
    const T* after = walls_.after(event, t, point_);
    for (int k = 0; k < system_.states(); ++k) set_where(due, point_[k], after[k]);
    call<Function::conditions>(system_, t, point_, lanes_.constants, probed_);
  }

  /// In a corner or on a curve, an end may still lie beyond a wall. And events may hand a path back and forth
  /// on their roots. Those are applied to the end itself, if that gets it clear of them.
  KOKKOS_FUNCTION void fire_at_the_end(const T& end_time, T* end, const Mask& active) {
    // Close to t = 0 the clock tells even the closest firings apart.
    const Mask is_crowded = lanes_.memory[system_.features().mark(crowding_row)] >= T(2) ||
                            (lanes_.pieces > T(2) && lanes_.part / lanes_.size < T(1e-6));
    const Mask is_open = active && (is_crowded || walls_.are_near()) && any_fires(at_end_);
    if (!covey::any_of(is_open)) return;
    for (int k = 0; k < system_.states(); ++k) point_[k] = end[k];
    for (int k = 0; k < count(); ++k) probed_[k] = at_end_[k];
    const auto is_due = [&](const EventRule& rule) {
      if (rule.condition < 0 || rule.stop > 0) return nowhere<T>();
      return is_open && (is_crowded || is_left_alone_[rule.condition] > T(0)) &&
             fires_by(rule.condition, probed_);
    };
    const int events = system_.features().events;
    for (int round = 0; round < 8; ++round) {
      for (int event = 0; event < events; ++event)
        fire_on_point(event, is_due(rules_.events[event]), end_time);
    }
    Mask is_clear = is_open;
    for (int event = 0; event < events; ++event) is_clear = is_clear && !is_due(rules_.events[event]);
    for (int k = 0; k < system_.states(); ++k) set_where(is_clear, end[k], point_[k]);
    for (int k = 0; k < count(); ++k) set_where(is_clear, at_end_[k], probed_[k]);
    for (int k = 0; k < count(); ++k) set_where(is_clear && is_crowded, is_left_alone_[k], T(1));
  }

  KOKKOS_FUNCTION void shift(int condition, const Mask& where, const T& factor) {
    for (int p = 0; p < increments_.processes(); ++p) {
      T& normal = increments_.normal(p);
      set_where(where, normal, covey::fma(factor, diffusion(condition)[p], normal));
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
    set_where(!stands || lanes_.pieces == T(0), came_from_[k], covey::select(is_past, -side, side));
    return came_from_[k];
  }

  static constexpr int known_conditions = known_with_noise<System>(System::known_conditions);

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
  Increments<System>& increments_;
  Walls<System> walls_;
  Rows<T, System::known_condition_diffusion> diffusion_;
  Rows<T, known_conditions> at_start_, at_end_, probed_, came_from_, is_wall_;
  Rows<T, known_conditions> is_left_alone_;  ///< 1 for a wall, or on its root, which it would touch for ever
  Rows<T, (known_conditions != 0 ? System::known_states : 0)> point_;
};

}  // namespace covey::stepwise
