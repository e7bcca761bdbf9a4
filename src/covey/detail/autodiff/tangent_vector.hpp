#pragma once

#include "covey/detail/simd/math.hpp"

namespace covey {

/// A number's derivatives in several directions: the tangent of a Dual that follows them all at once.
template <class T, int Directions>
struct TangentVector {
  T along[Directions];

  TangentVector() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit TangentVector(int each_one) {
    for (int d = 0; d < Directions; ++d) along[d] = T(each_one);
  }

  template <class Along>
  KOKKOS_FORCEINLINE_FUNCTION static TangentVector from(Along tangent_along) {
    TangentVector tangents;
    COVEY_UNROLL_FEW
    for (int d = 0; d < Directions; ++d) tangents.along[d] = tangent_along(d);
    return tangents;
  }

  KOKKOS_FORCEINLINE_FUNCTION friend TangentVector operator-(const TangentVector& a) {
    return from([&](int d) { return -a.along[d]; });
  }
  KOKKOS_FORCEINLINE_FUNCTION friend TangentVector operator+(const TangentVector& a, const TangentVector& b) {
    return from([&](int d) { return a.along[d] + b.along[d]; });
  }
  KOKKOS_FORCEINLINE_FUNCTION friend TangentVector operator-(const TangentVector& a, const TangentVector& b) {
    return from([&](int d) { return a.along[d] - b.along[d]; });
  }
  KOKKOS_FORCEINLINE_FUNCTION friend TangentVector operator*(const T& factor, const TangentVector& a) {
    return from([&](int d) { return factor * a.along[d]; });
  }
  KOKKOS_FORCEINLINE_FUNCTION friend TangentVector operator/(const TangentVector& a, const T& divisor) {
    return (T(1) / divisor) * a;
  }
};

template <class T, int D>
KOKKOS_FORCEINLINE_FUNCTION TangentVector<T, D> fma(const T& factor, const TangentVector<T, D>& a,
                                                    const TangentVector<T, D>& b) {
  return TangentVector<T, D>::from([&](int d) { return fma(factor, a.along[d], b.along[d]); });
}

template <class Mask, class T, int D>
KOKKOS_FORCEINLINE_FUNCTION TangentVector<T, D> select(const Mask& where, const TangentVector<T, D>& yes,
                                                       const TangentVector<T, D>& no) {
  return TangentVector<T, D>::from([&](int d) { return select(where, yes.along[d], no.along[d]); });
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto is_zero(const T& number) {
  return number == T(0);
}

/// Whether a number is so large that a tangent which comes with it may have overflowed.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto is_huge(const T& number) {
  return number * number == T(HUGE_VAL);
}

/// 1 / (1 + exp(x)) is flat long before exp overflows. Where a value `is_flat` for such a reason, a tangent
/// that is not finite is 0.
template <class Mask, class T>
KOKKOS_FORCEINLINE_FUNCTION T without_overflow(const Mask& is_flat, const T& tangent) {
  return select(is_flat, select(tangent * T(0) == T(0), tangent, T(0)), tangent);
}

template <class Mask, class T, int D>
KOKKOS_FORCEINLINE_FUNCTION TangentVector<T, D> without_overflow(const Mask& is_flat,
                                                                 const TangentVector<T, D>& tangents) {
  return TangentVector<T, D>::from([&](int d) { return without_overflow(is_flat, tangents.along[d]); });
}

/// The chain rule. What does not move stays still, even where the function is infinitely steep.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T chain(const T& steepness, const T& tangent) {
  return select(is_zero(tangent), T(0), steepness * tangent);
}

template <class T, int D>
KOKKOS_FORCEINLINE_FUNCTION TangentVector<T, D> chain(const T& steepness,
                                                      const TangentVector<T, D>& tangents) {
  return TangentVector<T, D>::from([&](int d) { return chain(steepness, tangents.along[d]); });
}

}  // namespace covey
