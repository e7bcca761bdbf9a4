#pragma once

#include <type_traits>

#include "covey/detail/autodiff/rules.hpp"
#include "covey/detail/autodiff/tangent_vector.hpp"

namespace covey {

/// A value and its derivative: in one direction, or in several if `Tangent` is TangentVector. A model's own
/// text runs on it to give Jacobians and sensitivities, and the value has the bits that T alone would give.
/// Calls are unqualified, so that T may itself be a Dual.
template <class T, class Tangent = T>
struct Dual {
  T value;
  Tangent tangent;

  Dual() = default;
  KOKKOS_FORCEINLINE_FUNCTION Dual(const T& of_value, const Tangent& of_tangent)
      : value(of_value), tangent(of_tangent) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  KOKKOS_FORCEINLINE_FUNCTION Dual(Number constant) : value(static_cast<T>(constant)), tangent(0) {}

  KOKKOS_FORCEINLINE_FUNCTION friend Dual operator-(const Dual& a) { return {-a.value, -a.tangent}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Dual operator+(const Dual& a, const Dual& b) {
    return {a.value + b.value, a.tangent + b.tangent};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Dual operator-(const Dual& a, const Dual& b) {
    return {a.value - b.value, a.tangent - b.tangent};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Dual operator*(const Dual& a, const Dual& b) {
    return {a.value * b.value, fma(b.value, a.tangent, a.value * b.tangent)};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Dual operator/(const Dual& a, const Dual& b) {
    const T quotient = a.value / b.value;
    return {quotient, without_overflow(is_huge(b.value), fma(-quotient, b.tangent, a.tangent) / b.value)};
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

  KOKKOS_FORCEINLINE_FUNCTION Tangent times(const T& steepness) const {
    return without_overflow(is_huge(value) && steepness == T(0), chain(steepness, tangent));
  }
};

/// A tangent that is zero but changes is not still: its change is a second derivative.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto is_zero(const Dual<T>& a) {
  return is_zero(a.value) && is_zero(a.tangent);
}

template <class T, class S>
KOKKOS_FORCEINLINE_FUNCTION Dual<T, S> fma(const Dual<T, S>& a, const Dual<T, S>& b, const Dual<T, S>& c) {
  return {fma(a.value, b.value, c.value), fma(b.value, a.tangent, fma(a.value, b.tangent, c.tangent))};
}

template <class Mask, class T, class S>
KOKKOS_FORCEINLINE_FUNCTION Dual<T, S> select(const Mask& where, const Dual<T, S>& yes,
                                              const Dual<T, S>& no) {
  return {select(where, yes.value, no.value), select(where, yes.tangent, no.tangent)};
}

template <class T, class S>
KOKKOS_FORCEINLINE_FUNCTION Dual<T, S> min(const Dual<T, S>& a, const Dual<T, S>& b) {
  return select(b < a, b, a);
}

template <class T, class S>
KOKKOS_FORCEINLINE_FUNCTION Dual<T, S> max(const Dual<T, S>& a, const Dual<T, S>& b) {
  return select(a < b, b, a);
}

#define COVEY_DUAL_UNARY(name, steepness)                            \
  template <class T, class S>                                        \
  KOKKOS_FORCEINLINE_FUNCTION Dual<T, S> name(const Dual<T, S>& a) { \
    const T& x = a.value;                                            \
    const T y = name(x);                                             \
    return {y, a.times(steepness)};                                  \
  }
COVEY_UNARY_RULES(COVEY_DUAL_UNARY)
#undef COVEY_DUAL_UNARY

#define COVEY_DUAL_BINARY(name, accuracy)                                                 \
  template <class T, class S>                                                             \
  KOKKOS_FORCEINLINE_FUNCTION Dual<T, S> name(const Dual<T, S>& a, const Dual<T, S>& b) { \
    const rules::Partials<T> result = rules::of_##name(a.value, b.value);                 \
    return {result.value, a.times(result.by_first) + b.times(result.by_second)};          \
  }
COVEY_BINARY_FUNCTIONS(COVEY_DUAL_BINARY)
#undef COVEY_DUAL_BINARY

}  // namespace covey
