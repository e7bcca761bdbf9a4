#pragma once

// What a model may call on its number type, be that a Pack or a lone float or double. dual.hpp has the same
// for dual numbers.

#include <concepts>

#include "covey/detail/simd/elementary.hpp"

namespace covey {

/// a * b + c with one rounding. The compiler fuses nothing by itself: that keeps the bits the same.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real fma(Real a, Real b, Real c) {
  return Kokkos::fma(a, b, c);
}

template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real select(bool where, Real yes, Real no) {
  return where ? yes : no;
}

KOKKOS_FORCEINLINE_FUNCTION bool all_of(bool mask) { return mask; }

template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real abs(Real a) {
  return Kokkos::abs(a);
}

template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real sqrt(Real a) {
  return Kokkos::sqrt(a);
}

template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real floor(Real a) {
  return Kokkos::floor(a);
}

template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real ceil(Real a) {
  return Kokkos::ceil(a);
}

template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real first_lane(Real a) {
  return a;
}

template <std::floating_point Real, class Function>
KOKKOS_FORCEINLINE_FUNCTION Real each_lane(Function function, Real a) {
  return function(a);
}

/// False for NaN and the infinities. Unlike std::isfinite, loops over it vectorise.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(Real a) {
  return a * Real(0) == Real(0);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T min(const T& a, const T& b) {
  return covey::select(b < a, b, a);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T max(const T& a, const T& b) {
  return covey::select(a < b, b, a);
}

}  // namespace covey
