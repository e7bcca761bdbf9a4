#pragma once

#include <cstring>

#include "covey/detail/simd/math.hpp"

namespace covey {

template <class Real>
struct WideMask {
  PackMask<Real> a, b, c;

  COVEY_PACK_INLINE friend WideMask operator&&(const WideMask& x, const WideMask& y) {
    return {x.a && y.a, x.b && y.b, x.c && y.c};
  }
  COVEY_PACK_INLINE friend WideMask operator||(const WideMask& x, const WideMask& y) {
    return {x.a || y.a, x.b || y.b, x.c || y.c};
  }
  COVEY_PACK_INLINE friend WideMask operator!(const WideMask& x) { return {!x.a, !x.b, !x.c}; }
};

/// One value of a whole bank, as three packs. Six registers
/// hide an FMA's latency, and make the cost of a loop over a count that is known only at run time small.
template <class Real>
struct Wide {
  using Part = Pack<Real>;
  using Mask = WideMask<Real>;
  static constexpr int lanes = 3 * Part::lanes;

  Part a, b, c;

  Wide() = default;
  COVEY_PACK_INLINE Wide(const Part& first, const Part& second, const Part& third)
      : a(first), b(second), c(third) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  COVEY_PACK_INLINE Wide(Number value) : a(value), b(a), c(a) {}

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses.
#define COVEY_WIDE_OPERATOR(Result, op)                                       \
  COVEY_PACK_INLINE friend Result operator op(const Wide& x, const Wide& y) { \
    return {x.a op y.a, x.b op y.b, x.c op y.c};                              \
  }
  COVEY_WIDE_OPERATOR(Wide, +)
  COVEY_WIDE_OPERATOR(Wide, -)
  COVEY_WIDE_OPERATOR(Wide, *)
  COVEY_WIDE_OPERATOR(Wide, /)
  COVEY_WIDE_OPERATOR(Mask, <)
  COVEY_WIDE_OPERATOR(Mask, <=)
  COVEY_WIDE_OPERATOR(Mask, >)
  COVEY_WIDE_OPERATOR(Mask, >=)
  COVEY_WIDE_OPERATOR(Mask, ==)
  COVEY_WIDE_OPERATOR(Mask, !=)
#undef COVEY_WIDE_OPERATOR
  // NOLINTEND(bugprone-macro-parentheses)

  COVEY_PACK_INLINE friend Wide operator-(const Wide& x) { return {-x.a, -x.b, -x.c}; }
};

template <class Real>
COVEY_PACK_INLINE Wide<Real> fma(const Wide<Real>& x, const Wide<Real>& y, const Wide<Real>& z) {
  return {fma(x.a, y.a, z.a), fma(x.b, y.b, z.b), fma(x.c, y.c, z.c)};
}

template <class Real>
COVEY_PACK_INLINE Wide<Real> select(const WideMask<Real>& where, const Wide<Real>& yes,
                                    const Wide<Real>& no) {
  return {select(where.a, yes.a, no.a), select(where.b, yes.b, no.b), select(where.c, yes.c, no.c)};
}

template <class Real>
COVEY_PACK_INLINE Wide<Real> abs(const Wide<Real>& x) {
  return {abs(x.a), abs(x.b), abs(x.c)};
}

template <class Real>
COVEY_PACK_INLINE Wide<Real> sqrt(const Wide<Real>& x) {
  return {sqrt(x.a), sqrt(x.b), sqrt(x.c)};
}

template <class Real>
COVEY_PACK_INLINE Wide<Real> floor(const Wide<Real>& x) {
  return {floor(x.a), floor(x.b), floor(x.c)};
}

template <class Real>
COVEY_PACK_INLINE Wide<Real> min(const Wide<Real>& x, const Wide<Real>& y) {
  return select(y < x, y, x);
}

template <class Real>
COVEY_PACK_INLINE Wide<Real> max(const Wide<Real>& x, const Wide<Real>& y) {
  return select(x < y, y, x);
}

template <class Real>
COVEY_PACK_INLINE bool any_of(const PackMask<Real>& mask) {
  return Kokkos::Experimental::any_of(mask.low || mask.high);
}

template <class Real>
COVEY_PACK_INLINE bool any_of(const WideMask<Real>& mask) {
  return any_of(mask.a || mask.b || mask.c);
}

/// The number type of a CPU's general steppers. They work on over a hundred rows, and with registers of 64
/// bytes only those of one pack stay in the first cache.
template <class Real>
using StepwiseRow = std::conditional_t<(sizeof(Pack<Real>) > 64), Pack<Real>, Wide<Real>>;

template <class T>
concept HasLanes = requires { T::lanes; };

template <template <class> class Row, class Real>
  requires HasLanes<Row<Real>>
COVEY_PACK_INLINE Real lane_of(const Row<Real>& x, int lane) {
  static_assert(sizeof x == sizeof(Real) * Row<Real>::lanes);
  Real value;
  std::memcpy(&value, reinterpret_cast<const char*>(&x) + lane * sizeof value, sizeof value);
  return value;
}

template <template <class> class Row, class Real, class Number>
  requires HasLanes<Row<Real>>
COVEY_PACK_INLINE void set_lane(Row<Real>& x, int lane, Number number) {
  const auto value = static_cast<Real>(number);
  std::memcpy(reinterpret_cast<char*>(&x) + lane * sizeof value, &value, sizeof value);
}

/// As a plain loop, which the compiler vectorises where it can.
template <class Real, class Function>
COVEY_PACK_INLINE Pack<Real> each_lane(Function function, const Pack<Real>& x) {
  Real values[Pack<Real>::lanes];
  x.store(values);
  for (Real& value : values) value = function(value);
  return Pack<Real>::load(values);
}

template <class Real, class Function>
COVEY_PACK_INLINE Wide<Real> each_lane(Function function, const Wide<Real>& x) {
  return {each_lane(function, x.a), each_lane(function, x.b), each_lane(function, x.c)};
}

}  // namespace covey
