#pragma once

// What lets one stepper serve a CPU's bank, whose sizes are known at run time, and a GPU's thread, whose
// sizes must be known to the compiler.

#include <Kokkos_BitManipulation.hpp>
#include <cstdint>

#include "covey/detail/simd/math.hpp"

#ifdef COVEY_ON_CPU
#include "covey/detail/simd/wide.hpp"
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace covey {

template <class T>
using MaskOf = decltype(std::declval<T>() < std::declval<T>());

KOKKOS_FORCEINLINE_FUNCTION bool any_of(bool mask) { return mask; }

template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION Real lane_of(Real x, int /*lane*/) {
  return x;
}

template <std::floating_point Real, class Number>
KOKKOS_FORCEINLINE_FUNCTION void set_lane(Real& x, int /*lane*/, Number number) {
  x = static_cast<Real>(number);
}

template <class T>
inline constexpr int lanes_of = 1;
template <class T>
  requires requires { T::lanes; }
inline constexpr int lanes_of<T> = T::lanes;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION MaskOf<T> is_nan(const T& row) {
  return row != row;  // NOLINT(misc-redundant-expression)
}

/// The sum of a row of small whole numbers.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION int total_of(const T& counts) {
  int total = 0;
  for (int lane = 0; lane < lanes_of<T>; ++lane) total += static_cast<int>(lane_of(counts, lane));
  return total;
}

/// A bit for each lane in which a row is 0, so that a loop over those lanes has no branch to mispredict.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t zeros_of(const T& row) {
  constexpr int lanes = lanes_of<T>;
  static_assert(lanes <= 64);
  std::uint64_t bits = 0;
  for (int lane = 0; lane < lanes; ++lane)
    bits |= static_cast<std::uint64_t>(lane_of(row, lane) == 0) << lane;
  return bits;
}

KOKKOS_FORCEINLINE_FUNCTION int first_of(std::uint64_t bits) {
  return Kokkos::Experimental::countr_zero_builtin(bits);
}

/// True in no lane.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION MaskOf<T> nowhere() {
  return T(0) < T(0);
}

/// Sets a row in some of its lanes.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void set_where(const MaskOf<T>& where, T& row,
                                           const std::type_identity_t<T>& value) {
  row = covey::select(where, value, row);
}

/// Calls `body(k)` for each k below `count`. A `Bound` above 0 has the loop unrolled so far, for a count that
/// the compiler can work out.
template <int Bound, class Body>
KOKKOS_FORCEINLINE_FUNCTION void for_each_index(int count, const Body& body) {
  if constexpr (Bound > 0) {
    COVEY_UNROLL
    for (int k = 0; k < Bound; ++k) {
      if (k < count) body(k);
    }
  } else {
    for (int k = 0; k < count; ++k) body(k);
  }
}

/// A thread's working memory, handed out from the front.
template <class T>
struct Arena {
  T* memory = nullptr;
  std::size_t used = 0;
};

/// `N` values of type T in place, or if N is negative, `count` of them from an arena. Without memory, an
/// arena only counts.
template <class T, int N>
struct Rows {
  T values[N > 0 ? N : 1] = {};

  KOKKOS_FUNCTION Rows(Arena<T>& arena, int /*count*/) { arena.used += N; }
  KOKKOS_FORCEINLINE_FUNCTION operator T*() { return values; }
};

template <class T, int N>
  requires(N < 0)
struct Rows<T, N> {
  T* values;

  Rows(Arena<T>& arena, int count) : values(arena.memory != nullptr ? arena.memory + arena.used : nullptr) {
    arena.used += count;
#ifdef __SANITIZE_ADDRESS__
    // An arena is one allocation, so the sanitizer sees an overrun only if a poisoned gap follows the rows.
    constexpr int gap = 4;
    arena.used += gap;
    if (values == nullptr) return;
    ASAN_UNPOISON_MEMORY_REGION(values, count * sizeof(T));
    ASAN_POISON_MEMORY_REGION(values + count, gap * sizeof(T));
#endif
  }
  operator T*() const { return values; }
};

/// True in the lanes whose `count` values are all finite.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION MaskOf<T> all_finite(const T* values, int count) {
  T probe(0);
  for (int k = 0; k < count; ++k) probe = covey::fma(values[k], T(0), probe);
  return probe == T(0);
}

}  // namespace covey
