#pragma once

#include <Kokkos_SIMD.hpp>
#include <concepts>
#include <type_traits>

#include "covey/detail/base/space.hpp"

#define COVEY_PACK_INLINE [[gnu::always_inline]] inline

namespace covey {

/// One boolean for each lane of a Pack.
template <std::floating_point Real>
struct PackMask {
  using Register = Kokkos::Experimental::simd_mask<Real>;
  mutable Register low, high;  // see Pack

  COVEY_PACK_INLINE friend PackMask operator&&(const PackMask& a, const PackMask& b) {
    return {a.low && b.low, a.high && b.high};
  }
  COVEY_PACK_INLINE friend PackMask operator||(const PackMask& a, const PackMask& b) {
    return {a.low || b.low, a.high || b.high};
  }
  COVEY_PACK_INLINE friend PackMask operator!(const PackMask& a) { return {!a.low, !a.high}; }
};

/// The number type of a model on a CPU: one value of several samples, in two SIMD registers.
///
/// A step is a long dependent chain, so one register leaves the FMA units idle. More than two spill;
/// the rest of the latency is hidden by stepping several packs in turn (kernels/cpu/bank.hpp).
/// Every operation gives each lane the bits that it would give a lone `Real`.
template <std::floating_point Real>
struct Pack {
  using Register = Kokkos::Experimental::simd<Real>;
  using Mask = PackMask<Real>;
  static constexpr int register_lanes = static_cast<int>(Register::size());
  static constexpr int lanes = 2 * register_lanes;

  // Never changed in a const Pack. Without `mutable`, GCC 12 keeps every const one in memory.
  mutable Register low, high;

  Pack() = default;
  COVEY_PACK_INLINE Pack(const Register& low_half, const Register& high_half)
      : low(low_half), high(high_half) {}

  // Register by register. GCC copies a plain struct in narrower moves, and the next load then stalls.
  COVEY_PACK_INLINE Pack(const Pack& other) : Pack(other.low, other.high) {}
  COVEY_PACK_INLINE Pack& operator=(const Pack& other) {
    low = other.low;
    high = other.high;
    return *this;
  }

  /// Implicit, so that a model can write `2 * y[0]`.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  COVEY_PACK_INLINE Pack(Number value) : low(static_cast<Real>(value)), high(low) {}

  COVEY_PACK_INLINE static Pack load(const Real* from) {
    constexpr auto flag = Kokkos::Experimental::simd_flag_default;
#if KOKKOS_VERSION >= 40799
    return {Register(from, flag), Register(from + register_lanes, flag)};
#else
    Pack pack;
    pack.low.copy_from(from, flag);
    pack.high.copy_from(from + register_lanes, flag);
    return pack;
#endif
  }

  /// `from[at[lane]]`, put together in registers: a vector load after scalar stores would stall.
  template <class Number, class Index>
  COVEY_PACK_INLINE static Pack gather(const Number* from, const Index* at) {
    return {Register([&](auto lane) { return static_cast<Real>(from[at[lane]]); }),
            Register([&](auto lane) { return static_cast<Real>(from[at[register_lanes + lane]]); })};
  }

  COVEY_PACK_INLINE void store(Real* to) const {
    constexpr auto flag = Kokkos::Experimental::simd_flag_default;
#if KOKKOS_VERSION >= 40799
    Kokkos::Experimental::simd_unchecked_store(low, to, flag);
    Kokkos::Experimental::simd_unchecked_store(high, to + register_lanes, flag);
#else
    low.copy_to(to, flag);
    high.copy_to(to + register_lanes, flag);
#endif
  }

#define COVEY_PACK_ARITHMETIC(op)                                           \
  COVEY_PACK_INLINE friend Pack operator op(const Pack& a, const Pack& b) { \
    return {a.low op b.low, a.high op b.high};                              \
  }                                                                         \
  COVEY_PACK_INLINE Pack& operator op##=(const Pack & b) { return *this = *this op b; }
  COVEY_PACK_ARITHMETIC(+)
  COVEY_PACK_ARITHMETIC(-)
  COVEY_PACK_ARITHMETIC(*)
  COVEY_PACK_ARITHMETIC(/)
#undef COVEY_PACK_ARITHMETIC

  // An exact match. Without it, `number * pack` in Kokkos Kernels is ambiguous with its own vectors' product.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  COVEY_PACK_INLINE friend Pack operator*(Number a, const Pack& b) {
    return Pack(a) * b;
  }

#define COVEY_PACK_COMPARISON(op)                                           \
  COVEY_PACK_INLINE friend Mask operator op(const Pack& a, const Pack& b) { \
    return {a.low op b.low, a.high op b.high};                              \
  }
  COVEY_PACK_COMPARISON(<)
  COVEY_PACK_COMPARISON(<=)
  COVEY_PACK_COMPARISON(==)
#undef COVEY_PACK_COMPARISON

  // Under AVX-512, Kokkos 4.7 and 5.0 swap the operands of their own `>` and `>=` on doubles.
  COVEY_PACK_INLINE friend Mask operator>(const Pack& a, const Pack& b) { return b < a; }
  COVEY_PACK_INLINE friend Mask operator>=(const Pack& a, const Pack& b) { return b <= a; }

  // Kokkos's own `!=` differs between instruction sets where a lane is NaN.
  COVEY_PACK_INLINE friend Mask operator!=(const Pack& a, const Pack& b) { return !(a == b); }

  // Kokkos negates as 0 - x, which loses the sign of zero.
  COVEY_PACK_INLINE friend Pack operator-(const Pack& a) { return Pack(-0.0) - a; }
};

template <class Real>
COVEY_PACK_INLINE Pack<Real> fma(const Pack<Real>& a, const Pack<Real>& b, const Pack<Real>& c) {
  return {Kokkos::fma(a.low, b.low, c.low), Kokkos::fma(a.high, b.high, c.high)};
}

template <class Real>
COVEY_PACK_INLINE Pack<Real> select(const PackMask<Real>& where, const Pack<Real>& yes,
                                    const Pack<Real>& no) {
  return {Kokkos::Experimental::condition(where.low, yes.low, no.low),
          Kokkos::Experimental::condition(where.high, yes.high, no.high)};
}

template <class Real>
COVEY_PACK_INLINE Pack<Real> abs(const Pack<Real>& a) {
  return {Kokkos::abs(a.low), Kokkos::abs(a.high)};
}

template <class Real>
COVEY_PACK_INLINE Pack<Real> sqrt(const Pack<Real>& a) {
  return {Kokkos::sqrt(a.low), Kokkos::sqrt(a.high)};
}

template <class Real>
COVEY_PACK_INLINE Pack<Real> floor(const Pack<Real>& a) {
  return {Kokkos::floor(a.low), Kokkos::floor(a.high)};
}

template <class Real>
COVEY_PACK_INLINE Pack<Real> ceil(const Pack<Real>& a) {
  return {Kokkos::ceil(a.low), Kokkos::ceil(a.high)};
}

template <class Real>
COVEY_PACK_INLINE bool all_of(const PackMask<Real>& mask) {
  return Kokkos::Experimental::all_of(mask.low && mask.high);
}

template <class Real>
COVEY_PACK_INLINE Real first_lane(const Pack<Real>& a) {
  return a.low[0];
}

}  // namespace covey
