#pragma once

#include "covey/kernels/stepwise/increments.hpp"

namespace covey::stepwise {

/// A wall is an event that puts a path back on its own root. A path with noise would fire it without end, and
/// the sum of those firings is a push in one direction. This finds that direction by trying the event.
template <class System>
class Walls {
 public:
  using T = typename System::T;
  using Mask = MaskOf<T>;

  /// An event with a crossing, as one piece of a step sees it.
  struct Candidate {
    int event, condition;
    T side;  ///< the sign of the values from which it fires
    const T* loadings;
    T variance;
  };

  KOKKOS_FUNCTION Walls(const System& system, Lanes<System>& lanes, Increments<System>& increments,
                        Arena<T>& arena)
      : system_(system),
        lanes_(lanes),
        increments_(increments),
        unshifted_(arena, increments.processes()),
        values_(arena, states() > 0 ? system.features().conditions : 0),
        inward_(arena, states()),
        point_(arena, states()),
        after_(arena, states()),
        change_(arena, states()),
        direction_(arena, states()) {}

  /// Returns where it is a wall, and sets the `direction` there. The piece ends at `end`.
  COVEY_CALLED_FUNCTION Mask probe(const Candidate& wall, const StepStart<T>& from, const T& t, const T* end,
                                   const Mask& where) {
    // Depths are in standard deviations of a whole step, which a short piece could not resolve.
    const T stretch = covey::sqrt(lanes_.size / from.h);
    const T deviation = covey::sqrt(wall.variance) * stretch;
    find_inward(wall, from, end, wall.side * stretch / covey::sqrt(wall.variance));
    const auto clearance_at = [&](const T& u) {
      for (int k = 0; k < states(); ++k) point_[k] = covey::fma(u, inward_[k], end[k]);
      return clearance_of(wall, t, point_);
    };
    const T depth(1.0 / 32);
    T u(0);
    for (int round = 0; round < 5; ++round) u = u - depth - clearance_at(u) / deviation;

    // Two depths tell what grows with the depth from what the event does in any case.
    const T shallow = clearance_at(u);
    const T from_shallow = clearance_after(wall, t);
    for (int k = 0; k < states(); ++k) change_[k] = after_[k] - point_[k];
    const T deep = clearance_at(u - depth);
    const T from_deep = clearance_after(wall, t);
    const T gain = (from_deep - deep) - (from_shallow - shallow);
    const T from_root = from_shallow - shallow * (from_deep - from_shallow) / (deep - shallow);
    const Mask is_wall = where && covey::abs(from_root) < T(0.02) * deviation &&
                         gain > T(0.5) * (shallow - deep) && deep < shallow;
    for (int k = 0; k < states(); ++k)
      set_where(is_wall, direction_[k], (after_[k] - point_[k] - change_[k]) / gain);
    return is_wall;
  }

  /// How the last wall changes the states, for each unit by which it pushes its condition back.
  KOKKOS_FORCEINLINE_FUNCTION const T* direction() { return direction_; }

  /// The state after an event, until the next call. No derivative is taken through a crossing with noise, so
  /// the time needs no shifts after it.
  KOKKOS_FUNCTION const T* after(int event, const T& t, const T* y) {
    system_.code().after_event(event, &t, lanes_.memory + system_.features().position(0), y, lanes_.constants,
                               after_);
    return after_;
  }

 private:
  static constexpr int known_states =
      known_with_noise<System>(System::known_events != 0 ? System::known_states : 0);

  KOKKOS_FORCEINLINE_FUNCTION int states() const {
    return increments_.has_noise() && system_.features().events > 0 ? system_.states() : 0;
  }

  KOKKOS_FUNCTION void find_inward(const Candidate& wall, const StepStart<T>& from, const T* end,
                                   const T& factor) {
    for (int p = 0; p < increments_.processes(); ++p) {
      unshifted_[p] = increments_.normal(p);
      increments_.normal(p) = covey::fma(factor, wall.loadings[p], unshifted_[p]);
    }
    increments_.advance(from, inward_);
    for (int p = 0; p < increments_.processes(); ++p) increments_.normal(p) = unshifted_[p];
    for (int k = 0; k < states(); ++k) inward_[k] = inward_[k] - end[k];
  }

  KOKKOS_FUNCTION T clearance_of(const Candidate& wall, const T& t, const T* y) {
    system_.code().conditions(t, y, lanes_.constants, values_);
    return wall.side * values_[wall.condition];
  }
  KOKKOS_FUNCTION T clearance_after(const Candidate& wall, const T& t) {
    return clearance_of(wall, t, after(wall.event, t, point_));
  }

  const System& system_;
  Lanes<System>& lanes_;
  Increments<System>& increments_;
  Rows<T, System::known_processes> unshifted_;
  Rows<T, known_with_noise<System>(System::known_conditions)> values_;
  Rows<T, known_states> inward_, point_, after_, change_, direction_;
};

}  // namespace covey::stepwise
