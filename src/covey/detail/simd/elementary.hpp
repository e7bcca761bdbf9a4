#pragma once

// sin, exp and their kin. On a CPU they are SLEEF's deterministic ones, which give a lane the same bits
// whatever its neighbours hold, and a lone number those bits too. Its faster ones, and libm's, do not.

#include <concepts>

#include "covey/detail/base/space.hpp"

#ifdef COVEY_ON_CPU
#include "covey/detail/simd/pack.hpp"
#endif

// Each with SLEEF's bound on its error, in tenths of a unit in the last place.
// clang-format off
#define COVEY_UNARY_FUNCTIONS(each)                                                                        \
  each(sin, u35) each(cos, u35) each(tan, u10) each(asin, u10) each(acos, u10) each(atan, u10)             \
  each(sinh, u10) each(cosh, u10) each(tanh, u10) each(asinh, u10) each(acosh, u10) each(atanh, u10)       \
  each(exp, u10) each(expm1, u10) each(log, u10) each(log2, u10) each(log10, u10) each(log1p, u10)         \
  each(cbrt, u10) each(erf, u10) each(tgamma, u10) each(lgamma, u10)
#define COVEY_BINARY_FUNCTIONS(each) each(pow, u10) each(atan2, u10) each(hypot, u05)
// clang-format on

namespace covey {

#ifdef COVEY_ON_CPU

// Pure, so that a derivative does not pay for a value that it does not use.
#define COVEY_DECLARE_UNARY(name, accuracy) \
  template <std::floating_point Real>       \
  [[gnu::pure]] Real name(Real a) noexcept; \
  template <class Real>                     \
  [[gnu::pure]] Pack<Real> name(const Pack<Real>& a) noexcept;
#define COVEY_DECLARE_BINARY(name, accuracy)        \
  template <std::floating_point Real>               \
  [[gnu::pure]] Real name(Real a, Real b) noexcept; \
  template <class Real>                             \
  [[gnu::pure]] Pack<Real> name(const Pack<Real>& a, const Pack<Real>& b) noexcept;

#else

#define COVEY_DECLARE_UNARY(name, accuracy)       \
  template <std::floating_point Real>             \
  KOKKOS_FORCEINLINE_FUNCTION Real name(Real a) { \
    return Kokkos::name(a);                       \
  }
#define COVEY_DECLARE_BINARY(name, accuracy)              \
  template <std::floating_point Real>                     \
  KOKKOS_FORCEINLINE_FUNCTION Real name(Real a, Real b) { \
    return Kokkos::name(a, b);                            \
  }

#endif

COVEY_UNARY_FUNCTIONS(COVEY_DECLARE_UNARY)
COVEY_BINARY_FUNCTIONS(COVEY_DECLARE_BINARY)
#undef COVEY_DECLARE_UNARY
#undef COVEY_DECLARE_BINARY

}  // namespace covey

#ifdef __SYCL_DEVICE_ONLY__
// A SYCL driver merges the sine and cosine of one angle into a function that rounds otherwise. A state's bits
// would then depend on whether its derivatives are taken too, so the merged function serves always.
namespace covey {

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Kokkos::pair<Real, Real> sine_and_cosine(Real angle) {
  Real cosine = 0;
  const Real sine = sycl::sincos(
      angle,
      sycl::address_space_cast<sycl::access::address_space::private_space, sycl::access::decorated::no>(
          &cosine));
  return {sine, cosine};
}

KOKKOS_FORCEINLINE_FUNCTION double sin(double a) { return sine_and_cosine(a).first; }
KOKKOS_FORCEINLINE_FUNCTION double cos(double a) { return sine_and_cosine(a).second; }
KOKKOS_FORCEINLINE_FUNCTION float sin(float a) { return sine_and_cosine(a).first; }
KOKKOS_FORCEINLINE_FUNCTION float cos(float a) { return sine_and_cosine(a).second; }

}  // namespace covey
#endif
