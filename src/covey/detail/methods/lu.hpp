#pragma once

// A dense LU in which every lane has its own matrix and its own pivots. Matrices are row by row.

#include "covey/detail/simd/rows.hpp"

namespace covey::lu {

/// NaN for a pivot so large that its inverse would be flushed to zero, and the step with it.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T inverse_of_pivot(const T& pivot) {
  return fma(T(4) * pivot, T(0), T(1) / pivot);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION void swap_where(const MaskOf<T>& where, T& a, T& b) {
  const T kept = a;
  a = covey::select(where, b, a);
  b = covey::select(where, kept, b);
}

/// Calls `swap(row, where)` for each row that some lane exchanges with row k. Lanes mostly agree.
template <class T, class Swap>
KOKKOS_FORCEINLINE_FUNCTION void for_each_exchange(int n, int k, const T& pivot, Swap swap) {
  if (!covey::any_of(pivot > T(k))) return;
  for (int row = k + 1; row < n; ++row) {
    const MaskOf<T> where = pivot == T(row);
    if (covey::any_of(where)) swap(row, where);
  }
}

/// The factor by which an elimination on the diagonal may enlarge another entry. It costs as many digits.
/// More are given up where the only other way is a shorter step.
constexpr int most_growth_for(bool float32, bool can_exchange_rows) {
  if (can_exchange_rows) return float32 ? 16 : 1000;
  return float32 ? 256 : 1'000'000;
}

template <class T>
inline constexpr int most_growth = most_growth_for(sizeof(T) / lanes_of<T> == sizeof(float), true);

/// Whether the diagonal entry of row k is a sound pivot, in a matrix that has `shift` added to its diagonal.
/// No unit of a state changes this test. The sizes in a column do depend on those units, so partial pivoting
/// can pick a pivot that only looks large.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION MaskOf<T> has_sound_diagonal(int n, int k, const T* matrix, const T& shift) {
  const T allowed = T(int{most_growth<T>}) * covey::abs(matrix[k * n + k]);
  MaskOf<T> is_sound = allowed >= covey::abs(shift);
  for (int row = k + 1; row < n; ++row) {
    const T added = covey::abs(matrix[row * n + k] * matrix[k * n + row]);
    is_sound = is_sound && added <= allowed * covey::abs(matrix[row * n + row]);
  }
  return is_sound;
}

/// In place, and with the diagonal inverted. The first `shifted` rows have `shift` in their diagonal, and
/// keep that as their pivot where it is sound. Otherwise the pivoting is partial. A singular matrix gives
/// solutions that are not finite.
template <class T>
KOKKOS_FUNCTION void factor(int n, T* matrix, T* pivots, int shifted = 0, const T& shift = T(0)) {
  for (int k = 0; k < n; ++k) {
    T* top = matrix + k * n;
    T largest = covey::abs(top[k]);
    T pivot(k);
    for (int row = k + 1; row < n; ++row) {
      const T size = covey::abs(matrix[row * n + k]);
      pivot = covey::select(size > largest, T(row), pivot);
      largest = covey::max(largest, size);
    }
    if (k < shifted && covey::any_of(pivot > T(k)))
      set_where(has_sound_diagonal<T>(n, k, matrix, shift), pivot, T(k));
    pivots[k] = pivot;
    // Earlier columns stay where they are: `solve` makes each exchange in its turn.
    for_each_exchange(n, k, pivot, [&](int row, const MaskOf<T>& where) {
      for (int column = k; column < n; ++column) swap_where(where, top[column], matrix[row * n + column]);
    });
    top[k] = inverse_of_pivot(top[k]);
    for (int row = k + 1; row < n; ++row) {
      T* below = matrix + row * n;
      const T multiple = -below[k] * top[k];
      below[k] = multiple;
      for (int column = k + 1; column < n; ++column)
        below[column] = covey::fma(multiple, top[column], below[column]);
    }
  }
}

/// 1 or -1, from the factors.
template <class T>
KOKKOS_FUNCTION T sign_of_determinant(int n, const T* matrix, const T* pivots) {
  T sign(1);
  for (int k = 0; k < n; ++k) {
    set_where(matrix[k * n + k] < T(0), sign, -sign);
    set_where(pivots[k] > T(k), sign, -sign);
  }
  return sign;
}

/// Replaces the right-hand side `x` by the solution.
template <class T>
KOKKOS_FUNCTION void solve(int n, const T* matrix, const T* pivots, T* x) {
  for (int k = 0; k + 1 < n; ++k) {
    for_each_exchange(n, k, pivots[k],
                      [&](int row, const MaskOf<T>& where) { swap_where(where, x[k], x[row]); });
    const T known = x[k];
    for (int row = k + 1; row < n; ++row) x[row] = covey::fma(matrix[row * n + k], known, x[row]);
  }
  for (int k = n - 1; k >= 0; --k) {
    T rest = -x[k];
    for (int column = k + 1; column < n; ++column) rest = covey::fma(matrix[k * n + column], x[column], rest);
    x[k] = -rest * matrix[k * n + k];
  }
}

}  // namespace covey::lu
