#pragma once

// A dense LU in which every lane has its own matrix and its own pivots. Matrices are row by row.

#include "covey/lanes/rows.hpp"

namespace covey::lu {

/// NaN for a pivot so large that its inverse would be flushed to zero, and the step with it.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T inverse_of_pivot(const T& pivot) {
  return covey::fma(T(4) * pivot, T(0), T(1) / pivot);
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

/// In place, with partial pivoting, and with the diagonal inverted. A singular matrix gives solutions that
/// are not finite.
template <class T>
KOKKOS_FUNCTION void factor(int n, T* matrix, T* pivots) {
  for (int k = 0; k < n; ++k) {
    T* top = matrix + k * n;
    T largest = covey::abs(top[k]);
    T pivot(k);
    for (int row = k + 1; row < n; ++row) {
      const T size = covey::abs(matrix[row * n + k]);
      pivot = covey::select(size > largest, T(row), pivot);
      largest = covey::max(largest, size);
    }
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
