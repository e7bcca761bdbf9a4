#pragma once

// A step is searched a window at a time. Four values in a window tell what can lie between them.

#include "covey/detail/models/trigger.hpp"
#include "covey/detail/simd/rows.hpp"

namespace covey {

/// Where the inner two lie: at Lobatto's nodes, whose spacing no period of a value can match.
inline constexpr double first_node = 0.27639320225002106;
inline constexpr double second_node = 1 - first_node;

/// The cubic through a window's values, as its chord plus s (1 - s) (bend + twist (1 - 2 s)).
template <class T>
struct WindowShape {
  T rise, bend, twist;

  KOKKOS_FORCEINLINE_FUNCTION WindowShape(const T& low, const T& first, const T& second, const T& high)
      : rise(high - low),
        bend(T(2.5) * ((first - low) + (second - high))),
        twist(covey::fma(T(5.5901699437494742), first - second, T(2.5) * rise)) {}

  /// Bounds how far its slope is from the chord's, and is four times a bound on how far its value is.
  KOKKOS_FORCEINLINE_FUNCTION T wander() const { return covey::abs(bend) + covey::abs(twist); }

  /// With room for what a cubic does not show. `doubt` above 1 leaves more.
  KOKKOS_FORCEINLINE_FUNCTION MaskOf<T> is_monotone(double doubt = 1) const {
    return covey::abs(rise) > T(1.5 * doubt) * wander();
  }

  /// The square of the factor by which the next window may be longer, if four values are still to show its
  /// shape. What stays within `slack` of the chord does not matter.
  KOKKOS_FORCEINLINE_FUNCTION T squared_growth(const T& slack) const {
    const T spread = covey::max(covey::fma(T(0.25), wander(), covey::abs(rise)), slack);
    return spread / covey::max(T(2) * covey::abs(twist), T(0.125) * wander());
  }
};

/// The part of a step that each lane is looking at. It shrinks where it is in doubt, and grows as it moves
/// on.
template <class T>
struct Window {
  T low = T(0);
  T high = T(1);

  KOKKOS_FORCEINLINE_FUNCTION T width() const { return high - low; }
  KOKKOS_FORCEINLINE_FUNCTION T at(double share) const { return covey::fma(T(share), width(), low); }

  KOKKOS_FORCEINLINE_FUNCTION void shrink(const MaskOf<T>& where) { set_where(where, high, at(0.375)); }

  KOKKOS_FORCEINLINE_FUNCTION void move_on(const MaskOf<T>& where, const T& end) {
    const T next = covey::min(at(3), end);
    set_where(where, low, high);
    set_where(where, high, next);
  }
};

}  // namespace covey
