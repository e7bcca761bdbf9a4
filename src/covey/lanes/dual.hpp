#pragma once

#include <numbers>
#include <type_traits>

#include "covey/lanes/math.hpp"

namespace covey {

/// A value and its derivative in one direction. A model's own text runs on it to give the Jacobian.
template <class T>
struct Dual {
  T value, slope;

  Dual() = default;
  KOKKOS_FORCEINLINE_FUNCTION Dual(const T& of_value, const T& of_slope) : value(of_value), slope(of_slope) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  KOKKOS_FORCEINLINE_FUNCTION Dual(Number constant) : value(static_cast<T>(constant)), slope(0) {}

  KOKKOS_FORCEINLINE_FUNCTION friend Dual operator-(const Dual& a) { return {-a.value, -a.slope}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Dual operator+(const Dual& a, const Dual& b) {
    return {a.value + b.value, a.slope + b.slope};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Dual operator-(const Dual& a, const Dual& b) {
    return {a.value - b.value, a.slope - b.slope};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Dual operator*(const Dual& a, const Dual& b) {
    return {a.value * b.value, covey::fma(a.slope, b.value, a.value * b.slope)};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Dual operator/(const Dual& a, const Dual& b) {
    const T quotient = a.value / b.value;
    return {quotient, covey::fma(-quotient, b.slope, a.slope) / b.value};
  }
  KOKKOS_FORCEINLINE_FUNCTION Dual& operator+=(const Dual& b) { return *this = *this + b; }
  KOKKOS_FORCEINLINE_FUNCTION Dual& operator-=(const Dual& b) { return *this = *this - b; }
  KOKKOS_FORCEINLINE_FUNCTION Dual& operator*=(const Dual& b) { return *this = *this * b; }
  KOKKOS_FORCEINLINE_FUNCTION Dual& operator/=(const Dual& b) { return *this = *this / b; }

#define COVEY_DUAL_COMPARISON(op)                                                     \
  KOKKOS_FORCEINLINE_FUNCTION friend auto operator op(const Dual& a, const Dual& b) { \
    return a.value op b.value;                                                        \
  }
  COVEY_DUAL_COMPARISON(<)
  COVEY_DUAL_COMPARISON(<=)
  COVEY_DUAL_COMPARISON(>)
  COVEY_DUAL_COMPARISON(>=)
  COVEY_DUAL_COMPARISON(==)
  COVEY_DUAL_COMPARISON(!=)
#undef COVEY_DUAL_COMPARISON

  /// The chain rule. What does not move stays still, even where the function is infinitely steep.
  KOKKOS_FORCEINLINE_FUNCTION T times(const T& steepness) const {
    return covey::select(slope == T(0), T(0), steepness * slope);
  }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> fma(const Dual<T>& a, const Dual<T>& b, const Dual<T>& c) {
  return {covey::fma(a.value, b.value, c.value),
          covey::fma(a.slope, b.value, covey::fma(a.value, b.slope, c.slope))};
}

template <class Mask, class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> select(const Mask& where, const Dual<T>& yes, const Dual<T>& no) {
  return {covey::select(where, yes.value, no.value), covey::select(where, yes.slope, no.slope)};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> min(const Dual<T>& a, const Dual<T>& b) {
  return covey::select(b < a, b, a);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> max(const Dual<T>& a, const Dual<T>& b) {
  return covey::select(a < b, b, a);
}

// `steepness` may use the argument x and the result y.
#define COVEY_DUAL_FUNCTION(name, steepness)                   \
  template <class T>                                           \
  KOKKOS_FORCEINLINE_FUNCTION Dual<T> name(const Dual<T>& a) { \
    const T& x = a.value;                                      \
    const T y = covey::name(x);                                \
    return {y, a.times(steepness)};                            \
  }
COVEY_DUAL_FUNCTION(abs, covey::select(x < T(0), T(-1), T(1)))
COVEY_DUAL_FUNCTION(sqrt, T(0.5) / y)
COVEY_DUAL_FUNCTION(sin, covey::cos(x))
COVEY_DUAL_FUNCTION(cos, -covey::sin(x))
COVEY_DUAL_FUNCTION(tan, covey::fma(y, y, T(1)))
COVEY_DUAL_FUNCTION(tanh, covey::fma(-y, y, T(1)))
COVEY_DUAL_FUNCTION(exp, y)
COVEY_DUAL_FUNCTION(log, T(1) / x)
COVEY_DUAL_FUNCTION(floor, T(0))
COVEY_DUAL_FUNCTION(ceil, T(0))
COVEY_DUAL_FUNCTION(cbrt, T(1.0 / 3) / (y * y))
COVEY_DUAL_FUNCTION(asin, T(1) / covey::sqrt(covey::fma(-x, x, T(1))))
COVEY_DUAL_FUNCTION(acos, T(-1) / covey::sqrt(covey::fma(-x, x, T(1))))
COVEY_DUAL_FUNCTION(atan, T(1) / covey::fma(x, x, T(1)))
COVEY_DUAL_FUNCTION(sinh, covey::cosh(x))
COVEY_DUAL_FUNCTION(cosh, covey::sinh(x))
COVEY_DUAL_FUNCTION(asinh, T(1) / covey::sqrt(covey::fma(x, x, T(1))))
COVEY_DUAL_FUNCTION(acosh, T(1) / covey::sqrt(covey::fma(x, x, T(-1))))
COVEY_DUAL_FUNCTION(atanh, T(1) / covey::fma(-x, x, T(1)))
COVEY_DUAL_FUNCTION(expm1, covey::exp(x))
COVEY_DUAL_FUNCTION(log2, T(std::numbers::log2e) / x)
COVEY_DUAL_FUNCTION(log10, T(std::numbers::log10e) / x)
COVEY_DUAL_FUNCTION(log1p, T(1) / (T(1) + x))
COVEY_DUAL_FUNCTION(erf, T(2 * std::numbers::inv_sqrtpi) * covey::exp(-(x * x)))
#undef COVEY_DUAL_FUNCTION

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> hypot(const Dual<T>& a, const Dual<T>& b) {
  const T length = covey::hypot(a.value, b.value);
  const T divisor = covey::select(length == T(0), T(1), length);
  return {length, a.times(a.value / divisor) + b.times(b.value / divisor)};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> atan2(const Dual<T>& y, const Dual<T>& x) {
  const T square = covey::fma(x.value, x.value, y.value * y.value);
  return {covey::atan2(y.value, x.value), y.times(x.value / square) - x.times(y.value / square)};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> pow(const Dual<T>& base, const Dual<T>& exponent) {
  const T power = covey::pow(base.value, exponent.value);
  return {power, base.times(exponent.value * covey::pow(base.value, exponent.value - T(1))) +
                     exponent.times(power * covey::log(base.value))};
}

}  // namespace covey
