#pragma once

// A number type that computes nothing, and writes down what a model's functions do with it. That gives a
// model in C++ all that the passes do for typed equations.

#include "covey/detail/autodiff/rules.hpp"
#include "covey/detail/models/recording.hpp"

namespace covey {

/// A value of the active Recording, or the result of a comparison. It is never used on a device, but a
/// model's functions are compiled for one.
struct Recorded {
  int position = 0;

  Recorded() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  KOKKOS_FUNCTION Recorded([[maybe_unused]] Number constant) {
    KOKKOS_IF_ON_HOST((position = Recording::add({"constant", {}, static_cast<double>(constant)});))
  }

  KOKKOS_FUNCTION static Recorded of([[maybe_unused]] const char* name, [[maybe_unused]] const Recorded& a,
                                     [[maybe_unused]] const Recorded& b, [[maybe_unused]] const Recorded& c) {
    Recorded result;
    KOKKOS_IF_ON_HOST((result.position = Recording::add({name, {a.position, b.position, c.position}});))
    return result;
  }

  KOKKOS_FUNCTION friend Recorded operator-(const Recorded& a) { return of("negative", a, a, a); }
  KOKKOS_FUNCTION friend Recorded operator!(const Recorded& a) { return of("not", a, a, a); }
  KOKKOS_FUNCTION Recorded& operator+=(const Recorded& b) { return *this = of("+", *this, b, b); }
  KOKKOS_FUNCTION Recorded& operator-=(const Recorded& b) { return *this = of("-", *this, b, b); }
  KOKKOS_FUNCTION Recorded& operator*=(const Recorded& b) { return *this = of("*", *this, b, b); }
  KOKKOS_FUNCTION Recorded& operator/=(const Recorded& b) { return *this = of("/", *this, b, b); }

#define COVEY_RECORDED_OPERATOR(op, name)                                             \
  KOKKOS_FUNCTION friend Recorded operator op(const Recorded& a, const Recorded& b) { \
    return of(name, a, b, b);                                                         \
  }
  COVEY_RECORDED_OPERATOR(+, "+")
  COVEY_RECORDED_OPERATOR(-, "-")
  COVEY_RECORDED_OPERATOR(*, "*")
  COVEY_RECORDED_OPERATOR(/, "/")
  COVEY_RECORDED_OPERATOR(<, "<")
  COVEY_RECORDED_OPERATOR(<=, "<=")
  COVEY_RECORDED_OPERATOR(>, ">")
  COVEY_RECORDED_OPERATOR(>=, ">=")
  COVEY_RECORDED_OPERATOR(==, "==")
  COVEY_RECORDED_OPERATOR(!=, "!=")
  COVEY_RECORDED_OPERATOR(&&, "and")
  COVEY_RECORDED_OPERATOR(||, "or")
#undef COVEY_RECORDED_OPERATOR
};

// As templates, these leave alone a call whose arguments are plain numbers.
template <std::same_as<Recorded> T>
KOKKOS_FUNCTION T select(const T& where, const T& yes, const T& no) {
  return Recorded::of("if", where, yes, no);
}

template <std::same_as<Recorded> T>
KOKKOS_FUNCTION T fma(const T& a, const T& b, const T& c) {
  return Recorded::of("fma", a, b, c);
}

#define COVEY_RECORDED_UNARY(name, unused) \
  template <std::same_as<Recorded> T>      \
  KOKKOS_FUNCTION T name(const T& a) {     \
    return Recorded::of(#name, a, a, a);   \
  }
#define COVEY_RECORDED_BINARY(name, unused)        \
  template <std::same_as<Recorded> T>              \
  KOKKOS_FUNCTION T name(const T& a, const T& b) { \
    return Recorded::of(#name, a, b, b);           \
  }
COVEY_UNARY_RULES(COVEY_RECORDED_UNARY)
COVEY_BINARY_FUNCTIONS(COVEY_RECORDED_BINARY)
COVEY_RECORDED_BINARY(min, )
COVEY_RECORDED_BINARY(max, )
#undef COVEY_RECORDED_UNARY
#undef COVEY_RECORDED_BINARY

}  // namespace covey
