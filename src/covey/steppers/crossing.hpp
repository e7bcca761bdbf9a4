#pragma once

#include <limits>

#include "covey/lanes/rows.hpp"
#include "covey/models/stops.hpp"

namespace covey {

/// Finds where a stop condition passes zero within a step, in every lane at once. A lane that has its answer
/// stands still while the others go on, so its bits do not depend on theirs.
template <class Real, class T>
class Crossing {
 public:
  using Mask = MaskOf<T>;

  /// From the condition's values at the ends of a step, in the lanes that have taken it.
  KOKKOS_FORCEINLINE_FUNCTION Crossing(Trigger trigger, const Mask& stepped, const T& before, const T& after)
      : trigger_(trigger), stepped_(stepped), at_low_(before), at_high_(after) {}

  /// `value_at(theta)` is the condition a share theta of the way through the step. Returns the share at which
  /// it has just reached zero, or 2 where it does not.
  template <class ValueAt>
  KOKKOS_FUNCTION T locate(ValueAt value_at) {
    // From exactly zero, as for a ball thrown from the ground, what counts is the side just after the start.
    const Mask on_zero = stepped_ && at_low_ == T(0) && (crosses(T(1)) || crosses(T(-1)));
    if (covey::any_of(on_zero)) {
      const T nudge(Kokkos::sqrt(Real{epsilon}));
      low_ = covey::select(on_zero, nudge, low_);
      at_low_ = covey::select(on_zero, value_at(nudge), at_low_);
    }
    const Mask crossed = stepped_ && crosses(at_low_);
    if (!covey::any_of(crossed)) return T(2);
    Mask open = crossed && at_high_ != T(0);
    for (int round = 0; round < most_rounds && covey::any_of(open); ++round) {
      const T theta = guess(round);
      narrow(open, theta, value_at(theta));
      open = open && at_high_ != T(0) && high_ - low_ > T(4 * epsilon) * high_;
    }
    return covey::select(crossed, high_, T(2));
  }

 private:
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  static constexpr int most_rounds = 200;

  KOKKOS_FORCEINLINE_FUNCTION Mask crosses(const T& start) const {
    const Mask falls = start > T(0) && at_high_ <= T(0);
    const Mask rises = start < T(0) && at_high_ >= T(0);
    if (trigger_ == Trigger::crossing) return falls || rises;
    return trigger_ == Trigger::falling ? falls : rises;
  }

  /// The secant, kept off the ends so that the bracket closes. If that is slow, every other round halves it.
  KOKKOS_FORCEINLINE_FUNCTION T guess(int round) const {
    constexpr int patience = 10;
    const T share = at_low_ / (at_low_ - at_high_);
    T middle = T(0.5) * (low_ + high_);
    if (round >= patience && round % 2 == 0) return middle;
    const T margin = T(2 * epsilon) * high_;
    const T secant =
        covey::min(covey::max(covey::fma(high_ - low_, share, low_), low_ + margin), high_ - margin);
    return covey::select(share >= T(0), secant, middle);
  }

  /// Anderson and Björck's rule: an end that stays for a second time has its value scaled down.
  KOKKOS_FORCEINLINE_FUNCTION void narrow(const Mask& open, const T& theta, const T& value) {
    const Mask is_short = (at_low_ > T(0) && value > T(0)) || (at_low_ < T(0) && value < T(0));
    const T side = covey::select(is_short, T(-1), T(1));
    const T gain = T(1) - value / covey::select(is_short, at_low_, at_high_);
    const T damping = covey::select(side == last_side_, covey::select(gain > T(0), gain, T(0.5)), T(1));
    low_ = covey::select(open && is_short, theta, low_);
    high_ = covey::select(open && !is_short, theta, high_);
    at_low_ = covey::select(is_short, value, at_low_ * damping);
    at_high_ = covey::select(is_short, at_high_ * damping, value);
    last_side_ = side;
  }

  Trigger trigger_;
  Mask stepped_;
  T low_ = T(0);
  T high_ = T(1);
  T at_low_;
  T at_high_;
  T last_side_ = T(0);
};

}  // namespace covey
