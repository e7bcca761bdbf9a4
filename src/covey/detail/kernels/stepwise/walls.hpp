#pragma once

#include "covey/detail/kernels/stepwise/increments.hpp"

namespace covey::stepwise {

/// A wall is an event that puts a path back on its own root. A path with noise would fire it without end, and
/// the sum of those firings is a push in one direction. This finds that direction by trying the event.
///
/// Distances from a wall are in standard deviations of a whole step, so it does not matter how its condition
/// is written.
template <class System>
class Walls {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  /// An event with a crossing, as one piece of a step sees it.
  struct Candidate {
    int event, condition;
    T side;  ///< the sign of the values from which it fires
    const T* diffusion;
  };

  KOKKOS_FUNCTION Walls(const System& system, Lanes<System>& lanes, Increments<System>& increments,
                        Arena<T>& arena)
      : system_(system),
        lanes_(lanes),
        increments_(increments),
        unshifted_(arena, increments.processes()),
        values_(arena, states() > 0 ? system.features().conditions : 0),
        point_(arena, states()),
        moved_(arena, states()),
        after_(arena, states()),
        tried_inward_(arena, states()),
        change_(arena, states()),
        inward_(arena, states()),
        direction_(arena, states()) {}

  KOKKOS_FORCEINLINE_FUNCTION void forget() { last_.condition = T(-1); }
  KOKKOS_FORCEINLINE_FUNCTION Mask are_near() const { return last_.condition >= T(0); }

  /// Returns where it is a wall. There it pushes the `end` back by as much as the Brownian bridge has gone
  /// beyond it, as in Lépingle's scheme.
  COVEY_CALLED_FUNCTION Mask push_back(const Candidate& wall, const StepStart<T>& from, const T& t, T* end,
                                       Mask where) {
    const T share = from.h / lanes_.size;
    find_inward(wall, from, wall.side / covey::sqrt(share * increments_.variance_of(wall.diffusion)));
    const Surface surface{T(wall.condition), wall.side, tried_inward_};
    const T last = distance_of(surface, t, end, where);
    where = where && is_wall(wall.event, surface, t, end, last, where);
    if (!covey::any_of(where)) return where;
    set_where(where, last_.condition, surface.condition);
    set_where(where, last_.side, surface.side);
    for (int k = 0; k < states(); ++k) {
      set_where(where, inward_[k], tried_inward_[k]);
      set_where(where, direction_[k], change_[k]);
    }
    const T first = covey::max(T(0), covey::min(T(int{reach}), distance_of(surface, from.t, from.y, where)));
    const T drawn = increments_.wiener.draw_for_bridge(wall.condition);
    const T there_and_back = covey::sqrt(covey::fma(T(2) * share, drawn, (first - last) * (first - last)));
    push(end, where, T(0.5) * (there_and_back - (first + last)));
    return where;
  }

  /// Mirrors a point of the piece that lies beyond the last wall that it has come near.
  KOKKOS_FUNCTION void reflect(const T& t, T* y) {
    if (states() == 0 || !covey::any_of(are_near())) return;
    const Surface surface{last_.condition, last_.side, inward_};
    const Mask is_beyond = are_near() && clearance_of(surface, t, y, T(0)) < T(0);
    if (covey::any_of(is_beyond)) push(y, is_beyond, T(-2) * distance_of(surface, t, y, is_beyond));
  }

  /// The state after an event, until the next call. No derivative is taken through a crossing with noise, so
  /// the time needs no shifts after it.
  KOKKOS_FUNCTION const T* after(int event, const T& t, const T* y) {
    call_for_event<Function::after_event>(system_, event, T(event), t,
                                          lanes_.memory + system_.features().position(0), y, lanes_.constants,
                                          after_);
    return after_;
  }

 private:
  static constexpr int known_states =
      known_with_noise<System>(System::known_events != 0 ? System::known_states : 0);
  /// No path comes from or goes to a greater distance within a step.
  static constexpr int reach = 7;

  struct Surface {
    T condition, side;
    const T* inward;  ///< what one standard deviation away from it does to the states
  };

  KOKKOS_FORCEINLINE_FUNCTION int states() const {
    return increments_.has_noise() && system_.features().events > 0 ? system_.states() : 0;
  }

  KOKKOS_FUNCTION void push(T* y, const Mask& where, const T& distance) {
    for (int k = 0; k < states(); ++k)
      set_where(where && distance > T(0), y[k], covey::fma(distance, direction_[k], y[k]));
  }

  KOKKOS_FUNCTION void find_inward(const Candidate& wall, const StepStart<T>& from, const T& factor) {
    increments_.advance(from, moved_);
    for (int p = 0; p < increments_.processes(); ++p) {
      unshifted_[p] = increments_.normal(p);
      increments_.normal(p) = covey::fma(factor, wall.diffusion[p], unshifted_[p]);
    }
    increments_.advance(from, tried_inward_);
    for (int p = 0; p < increments_.processes(); ++p) increments_.normal(p) = unshifted_[p];
    for (int k = 0; k < states(); ++k) tried_inward_[k] = tried_inward_[k] - moved_[k];
  }

  KOKKOS_FUNCTION T clearance_of(const Surface& surface, const T& t, const T* y, const T& further) {
    for (int k = 0; k < states(); ++k) moved_[k] = covey::fma(further, surface.inward[k], y[k]);
    call<Function::conditions>(system_, t, moved_, lanes_.constants, values_);
    T value(0);
    for (int k = 0; k < system_.features().conditions; ++k)
      set_where(surface.condition == T(k), value, values_[k]);
    return surface.side * value;
  }

  /// Negative beyond it, and NaN out of reach.
  COVEY_CALLED_FUNCTION T distance_of(const Surface& surface, const T& t, const T* y, const Mask& where) {
    const T here = clearance_of(surface, t, y, T(0));
    const T way = covey::select(here > T(0), T(-1), T(1));
    // These two bracket the root, and the value is negative at the near one.
    T near(0);
    T far(0);
    T at_near = way * here;
    T at_far(NAN);
    Mask open = where;
    for (int length = 1; length <= reach && covey::any_of(open); ++length) {
      const T value = way * clearance_of(surface, t, y, way * T(length));
      set_where(open && value >= T(0), far, T(length));
      set_where(open && value >= T(0), at_far, value);
      open = open && value < T(0);
      set_where(open, near, T(length));
      set_where(open, at_near, value);
    }
    const auto by_secant = [&] {
      return covey::select(at_near == T(0), near, covey::fma(at_near / (at_near - at_far), far - near, near));
    };
    const T rounding = T(256 * std::numeric_limits<Real>::epsilon()) * (at_far - at_near);
    open = where && rounding > T(0) && at_near != T(0);
    for (int round = 0; round < 28 && covey::any_of(open); ++round) {
      const T middle = round % 2 == 0 ? by_secant() : T(0.5) * (near + far);
      const T value = way * clearance_of(surface, t, y, way * middle);
      set_where(open && value < T(0), near, middle);
      set_where(open && value < T(0), at_near, value);
      set_where(open && value >= T(0), far, middle);
      set_where(open && value >= T(0), at_far, value);
      open = open && covey::abs(value) > rounding;
    }
    return -way * by_secant();
  }

  /// Two depths tell what grows with the depth from what the event does in any case. Leaves in `change_` what
  /// it does for each unit by which it pushes back.
  KOKKOS_FUNCTION Mask is_wall(int event, const Surface& surface, const T& t, const T* end, const T& last,
                               const Mask& where) {
    const T depth(1.0 / 32);
    T landings[2];
    for (int k = 0; k < states(); ++k) change_[k] = T(0);
    for (int times = 1; times <= 2; ++times) {
      for (int k = 0; k < states(); ++k)
        point_[k] = covey::fma(-last - T(times) * depth, surface.inward[k], end[k]);
      landings[times - 1] = distance_of(surface, t, after(event, t, point_), where);
      for (int k = 0; k < states(); ++k) change_[k] = (after_[k] - point_[k]) - change_[k];
    }
    const T gain = landings[1] - landings[0] + depth;
    for (int k = 0; k < states(); ++k) change_[k] = change_[k] / gain;
    return covey::abs(landings[0] + landings[0] - landings[1]) < T(0.02) && gain > T(0.5) * depth;
  }

  const System& system_;
  Lanes<System>& lanes_;
  Increments<System>& increments_;
  Rows<T, System::known_processes> unshifted_;
  Rows<T, known_with_noise<System>(System::known_conditions)> values_;
  Rows<T, known_states> point_, moved_, after_, tried_inward_, change_;
  // These describe the last wall that this piece has come near.
  Rows<T, known_states> inward_, direction_;
  Surface last_{T(-1), T(0), nullptr};
};

}  // namespace covey::stepwise
