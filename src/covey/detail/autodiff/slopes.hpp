#pragma once

#include "covey/detail/simd/math.hpp"

namespace covey {

/// A number's derivatives in several directions: the tangent of a Dual that follows them all at once.
template <class T, int Directions>
struct Slopes {
  T along[Directions];

  Slopes() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit Slopes(int each_one) {
    for (int d = 0; d < Directions; ++d) along[d] = T(each_one);
  }

  template <class Along>
  KOKKOS_FORCEINLINE_FUNCTION static Slopes from(Along slope_along) {
    Slopes slopes;
    COVEY_UNROLL_FEW
    for (int d = 0; d < Directions; ++d) slopes.along[d] = slope_along(d);
    return slopes;
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Slopes operator-(const Slopes& a) {
    return from([&](int d) { return -a.along[d]; });
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Slopes operator+(const Slopes& a, const Slopes& b) {
    return from([&](int d) { return a.along[d] + b.along[d]; });
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Slopes operator-(const Slopes& a, const Slopes& b) {
    return from([&](int d) { return a.along[d] - b.along[d]; });
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Slopes operator*(const T& factor, const Slopes& a) {
    return from([&](int d) { return factor * a.along[d]; });
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Slopes operator/(const Slopes& a, const T& divisor) {
    return (T(1) / divisor) * a;
  }
};

template <class T, int D>
KOKKOS_FORCEINLINE_FUNCTION Slopes<T, D> fma(const T& factor, const Slopes<T, D>& a, const Slopes<T, D>& b) {
  return Slopes<T, D>::from([&](int d) { return fma(factor, a.along[d], b.along[d]); });
}

template <class Mask, class T, int D>
KOKKOS_FORCEINLINE_FUNCTION Slopes<T, D> select(const Mask& where, const Slopes<T, D>& yes,
                                                const Slopes<T, D>& no) {
  return Slopes<T, D>::from([&](int d) { return select(where, yes.along[d], no.along[d]); });
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto is_zero(const T& number) {
  return number == T(0);
}

/// Whether a number is so large that a slope which comes with it may have overflowed.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto is_huge(const T& number) {
  return number * number == T(HUGE_VAL);
}

/// 1 / (1 + exp(x)) is flat long before exp overflows. Where a value `is_flat` for such a reason, a slope
/// that is not finite is 0.
template <class Mask, class T>
KOKKOS_FORCEINLINE_FUNCTION T without_overflow(const Mask& is_flat, const T& slope) {
  return select(is_flat, select(slope * T(0) == T(0), slope, T(0)), slope);
}

template <class Mask, class T, int D>
KOKKOS_FORCEINLINE_FUNCTION Slopes<T, D> without_overflow(const Mask& is_flat, const Slopes<T, D>& slopes) {
  return Slopes<T, D>::from([&](int d) { return without_overflow(is_flat, slopes.along[d]); });
}

/// The chain rule. What does not move stays still, even where the function is infinitely steep.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T chain(const T& steepness, const T& slope) {
  return select(is_zero(slope), T(0), steepness * slope);
}

template <class T, int D>
KOKKOS_FORCEINLINE_FUNCTION Slopes<T, D> chain(const T& steepness, const Slopes<T, D>& slopes) {
  return Slopes<T, D>::from([&](int d) { return chain(steepness, slopes.along[d]); });
}

}  // namespace covey
