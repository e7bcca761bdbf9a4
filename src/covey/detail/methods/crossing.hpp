#pragma once

#include <limits>

#include "covey/detail/models/trigger.hpp"
#include "covey/detail/simd/rows.hpp"

namespace covey {

/// Whether a condition fires as its value goes from `before` to `after`. From exactly zero, as for a ball
/// that is thrown from the ground, a crossing does not.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION MaskOf<T> fires(Trigger trigger, const T& before, const T& after) {
  if (trigger == Trigger::when) return !(before > T(0)) && after > T(0);
  if (trigger == Trigger::rising) return before < T(0) && after >= T(0);
  const MaskOf<T> falls = before > T(0) && after <= T(0);
  return trigger == Trigger::falling ? falls : falls || (before < T(0) && after >= T(0));
}

/// Finds where a value first is above zero within a part of a step, in every lane at once. A lane that has
/// its answer stands still while the others go on, so its bits do not depend on theirs.
template <class Real, class T>
class Crossing {
 public:
  using Mask = MaskOf<T>;

  /// A share of the step, and the value there.
  struct Point {
    T theta, value;
  };

  /// Only the value at `high` is above zero. `resolution` is the least share that moves the clock.
  KOKKOS_FORCEINLINE_FUNCTION Crossing(const Point& low, const Point& high, const T& resolution)
      : low_(low), high_(high), resolution_(resolution) {}

  /// Returns the share at which `value_at(theta)` has just become positive, or has become `enough`.
  template <class ValueAt>
  KOKKOS_FUNCTION T locate(Mask open, const T& enough, ValueAt value_at) {
    open = open && high_.value != enough && is_wide();
    for (int round = 0; round < most_rounds && covey::any_of(open); ++round) {
      const T theta = guess(round);
      const T value = value_at(theta);
      narrow(open, theta, value);
      open = open && value != enough && is_wide();
    }
    return high_.theta;
  }

 private:
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  static constexpr int most_rounds = 250;

  KOKKOS_FORCEINLINE_FUNCTION T margin() const {
    return covey::fma(T(2 * epsilon), high_.theta, resolution_);
  }
  KOKKOS_FORCEINLINE_FUNCTION Mask is_wide() const { return high_.theta - low_.theta > T(2) * margin(); }

  /// The secant, kept off the ends so that the bracket closes. If that is slow, every other round halves it.
  KOKKOS_FORCEINLINE_FUNCTION T guess(int round) const {
    constexpr int patience = 10;
    T middle = T(0.5) * (low_.theta + high_.theta);
    if (round >= patience && round % 2 == 0) return middle;
    const T share = low_.value / (low_.value - high_.value);
    const T secant = covey::fma(high_.theta - low_.theta, share, low_.theta);
    const T inside = covey::min(covey::max(secant, low_.theta + margin()), high_.theta - margin());
    return covey::select(share >= T(0), inside, middle);
  }

  /// Anderson and Björck's rule: an end that stays for a second time has its value scaled down.
  KOKKOS_FORCEINLINE_FUNCTION void narrow(const Mask& open, const T& theta, const T& value) {
    const Mask is_past = value > T(0);
    const T side = covey::select(is_past, T(1), T(-1));
    const T gain = T(1) - value / covey::select(is_past, high_.value, low_.value);
    const T damping = covey::select(side == last_side_, covey::select(gain > T(0), gain, T(0.5)), T(1));
    set_where(open && !is_past, low_.theta, theta);
    set_where(open && is_past, high_.theta, theta);
    low_.value = covey::select(is_past, low_.value * damping, value);
    high_.value = covey::select(is_past, value, high_.value * damping);
    last_side_ = side;
  }

  Point low_, high_;
  T resolution_;
  T last_side_ = T(0);
};

}  // namespace covey
