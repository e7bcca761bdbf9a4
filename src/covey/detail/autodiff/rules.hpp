#pragma once

// The derivatives of the functions that models call. Forward mode (dual.hpp) and reverse mode (taped.hpp)
// both take them from here. Calls are unqualified, so that T may itself be a dual number.

#include <numbers>

#include "covey/detail/simd/math.hpp"

// Each function's steepness, from its argument x and its result y, both of type T.
// clang-format off
#define COVEY_UNARY_RULES(each)                                                   \
  each(abs, select(x < T(0), T(-1), T(1)))                                        \
  each(sqrt, T(0.5) / y)                                                          \
  each(sin, cos(x))                                                               \
  each(cos, -sin(x))                                                              \
  each(tan, fma(y, y, T(1)))                                                      \
  each(tanh, fma(-y, y, T(1)))                                                    \
  each(exp, y)                                                                    \
  each(log, T(1) / x)                                                             \
  each(floor, T(0))                                                               \
  each(ceil, T(0))                                                                \
  each(cbrt, T(1.0 / 3) / (y * y))                                                \
  each(asin, T(1) / sqrt(fma(-x, x, T(1))))                                       \
  each(acos, T(-1) / sqrt(fma(-x, x, T(1))))                                      \
  each(atan, T(1) / fma(x, x, T(1)))                                              \
  each(sinh, cosh(x))                                                             \
  each(cosh, sinh(x))                                                             \
  each(asinh, T(1) / sqrt(fma(x, x, T(1))))                                       \
  each(acosh, T(1) / sqrt(fma(x, x, T(-1))))                                      \
  each(atanh, T(1) / fma(-x, x, T(1)))                                            \
  each(expm1, exp(x))                                                             \
  each(log2, T(std::numbers::log2e) / x)                                          \
  each(log10, T(std::numbers::log10e) / x)                                        \
  each(log1p, T(1) / (T(1) + x))                                                  \
  each(tgamma, y * rules::digamma(x))                                             \
  each(lgamma, rules::digamma(x))                                                 \
  each(erf, T(2 * std::numbers::inv_sqrtpi) * exp(-(x * x)))
// clang-format on

namespace covey::rules {

/// The derivative of lgamma. The reflection formula and the recurrence take the argument beyond 10, where
/// Stirling's series is exact to rounding.
template <class T>
KOKKOS_FUNCTION T digamma(const T& x) {
  constexpr int shift = 10;
  // The Bernoulli numbers B(2k) over 2k, from k = 7 down.
  constexpr double coefficients[]{1.0 / 12,  -691.0 / 32760, 1.0 / 132, -1.0 / 240,
                                  1.0 / 252, -1.0 / 120,     1.0 / 12};
  const auto is_reflected = x < T(0);
  const T positive = select(is_reflected, T(1) - x, x);
  const T large = positive + T(shift);
  const T square = T(1) / (large * large);
  T series(0);
  for (const double coefficient : coefficients) series = (series + T(coefficient)) * square;
  T value = log(large) - (T(0.5) / large + series);
  for (int k = shift - 1; k >= 0; --k) value = value - T(1) / (positive + T(k));
  const T pi(3.14159265358979323846);
  return select(is_reflected, value - pi / tan(pi * (x - floor(x + T(0.5)))), value);
}

/// A function of two arguments, and its steepness in each.
template <class T>
struct Partials {
  T value, by_first, by_second;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Partials<T> of_hypot(const T& a, const T& b) {
  const T length = hypot(a, b);
  const T divisor = select(length == T(0), T(1), length);
  return {length, a / divisor, b / divisor};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Partials<T> of_atan2(const T& y, const T& x) {
  const T square = fma(x, x, y * y);
  return {atan2(y, x), x / square, -(y / square)};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Partials<T> of_pow(const T& base, const T& exponent) {
  const T power = pow(base, exponent);
  // A power of zero stays zero as the exponent moves, though the logarithm is infinite.
  return {power, exponent * pow(base, exponent - T(1)), power * log(select(base == T(0), T(1), base))};
}

}  // namespace covey::rules
