#pragma once

#include <type_traits>

#include "covey/detail/base/space.hpp"

namespace covey {

/// A model's states or parameters, as in `return {a, b};`.
template <class T, int N>
struct Vec {
  static constexpr int size = N;

  T values[N > 0 ? N : 1];

  Vec() = default;

  /// An aggregate would fill a short list with zeros, and so hide a forgotten derivative.
  template <class... Given>
    requires(sizeof...(Given) == N && N > 0 && (std::is_constructible_v<T, const Given&> && ...))
  KOKKOS_FORCEINLINE_FUNCTION constexpr Vec(const Given&... given) : values{static_cast<T>(given)...} {}

  KOKKOS_FORCEINLINE_FUNCTION constexpr T& operator[](int i) { return values[i]; }
  KOKKOS_FORCEINLINE_FUNCTION constexpr const T& operator[](int i) const { return values[i]; }
};

template <int N, class T, int Size>
KOKKOS_FORCEINLINE_FUNCTION Vec<T, N> part_of(const Vec<T, Size>& whole, int first) {
  Vec<T, N> part;
  COVEY_UNROLL
  for (int k = 0; k < N; ++k) part[k] = whole[first + k];
  return part;
}

template <class T, int N, int M>
KOKKOS_FORCEINLINE_FUNCTION Vec<T, N + M> side_by_side(const Vec<T, N>& front, const Vec<T, M>& back) {
  Vec<T, N + M> both;
  COVEY_UNROLL
  for (int k = 0; k < N; ++k) both[k] = front[k];
  COVEY_UNROLL
  for (int k = 0; k < M; ++k) both[N + k] = back[k];
  return both;
}

}  // namespace covey
