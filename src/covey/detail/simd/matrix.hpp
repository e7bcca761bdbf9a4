#pragma once

#include "covey/detail/simd/math.hpp"
#include "covey/detail/simd/vec.hpp"

namespace covey {

/// `sum + matrix * x` in every lane, with the matrix row by row.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Vec<T, N> add_product(Vec<T, N> sum, const T* matrix, const Vec<T, N>& x) {
  COVEY_UNROLL
  for (int row = 0; row < N; ++row) {
    COVEY_UNROLL
    for (int column = 0; column < N; ++column)
      sum[row] = covey::fma(matrix[row * N + column], x[column], sum[row]);
  }
  return sum;
}

}  // namespace covey
