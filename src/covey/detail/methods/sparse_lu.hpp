#pragma once

// Solves (shift I - J) x = b in all lanes at once, with one pattern and the pivots on the diagonal. T is a
// bank, a lone number, or a node of a graph, which so records the whole factorisation for a model's own code.
// Calls are unqualified for its sake.

#include "covey/detail/methods/lu.hpp"
#include "covey/detail/methods/sparse_pattern.hpp"

namespace covey::lu {

/// Entry k of the pattern, which lies in this row.
template <class T>
[[gnu::always_inline]] inline T sparse_entry(const SparsePattern& pattern, int row, int k, const T& shift,
                                             const T* jacobian) {
  if (k == pattern.diagonal[row] && pattern.is_hub(row)) return T(1);
  const bool is_shifted = k == pattern.diagonal[row] && pattern.order[row] < pattern.shifted_rows;
  if (pattern.source[k] < 0) return is_shifted ? shift : T(0);
  return is_shifted ? shift - jacobian[pattern.source[k]] : -jacobian[pattern.source[k]];
}

/// Writes the factors, with the diagonal inverted. Returns 1 where they are unsafe, and else 0. `work` has
/// two rows for each of the pattern's.
///
/// An elimination is unsafe if it adds `most_growth` times a row's size to that row, and also swamps the
/// row's diagonal. The first test alone would depend on the states' units, and the second would refuse every
/// fast oscillation.
template <class T>
T factor_sparse(const SparsePattern& pattern, const T& shift, const T* jacobian, const T& most_growth,
                T* factors, T* work) {
  // A store to a row may alias anything, so these would else be read again for each entry.
  const int* const first = pattern.first.data();
  const int* const diagonal = pattern.diagonal.data();
  const int* const column = pattern.column.data();
  T* const sizes = work + pattern.size();
  T is_unsafe(0);
  for (int row = 0; row < pattern.size(); ++row) {
    T size = pattern.order[row] < pattern.shifted_rows ? abs(shift) : T(0);
    for (int k = first[row]; k < first[row + 1]; ++k)
      work[column[k]] = sparse_entry(pattern, row, k, shift, jacobian);
    const T diagonal_size = size = size + abs(work[row]);
    for (int k = first[row]; k < first[row + 1]; ++k) {
      if (k != diagonal[row] && pattern.source[k] >= 0) size = size + abs(work[column[k]]);
    }
    sizes[row] = size;
    T added_to_row(0);
    T added_to_diagonal(0);
    for (int k = first[row]; k < diagonal[row]; ++k) {
      const int above = column[k];
      const T multiple = factors[k] = -work[above] * factors[diagonal[above]];
      const T before = work[row];
      for (int j = diagonal[above] + 1; j < first[above + 1]; ++j)
        work[column[j]] = fma(multiple, factors[j], work[column[j]]);
      added_to_row = fma(abs(multiple), sizes[above], added_to_row);
      added_to_diagonal = added_to_diagonal + abs(work[row] - before);
    }
    // A sum that is NaN fails both tests.
    if (first[row] < diagonal[row]) {
      is_unsafe =
          select(added_to_row <= most_growth * size || added_to_diagonal < most_growth * diagonal_size,
                 is_unsafe, T(1));
    }
    for (int k = diagonal[row] + 1; k < first[row + 1]; ++k) factors[k] = work[column[k]];
    factors[diagonal[row]] = inverse_of_pivot(work[row]);
  }
  return is_unsafe;
}

/// Replaces the right-hand side `x` by the solution. `work` has a row for each of the pattern's.
template <class T>
void solve_sparse(const SparsePattern& pattern, const T* factors, T* x, T* work) {
  const int size = pattern.size();
  const int states = pattern.states;
  const int* const order = pattern.order.data();
  const int* const first = pattern.first.data();
  const int* const diagonal = pattern.diagonal.data();
  const int* const column = pattern.column.data();
  for (int row = 0; row < size; ++row) {
    T sum = order[row] < states ? x[order[row]] : T(0);
    for (int k = first[row]; k < diagonal[row]; ++k) sum = fma(factors[k], work[column[k]], sum);
    work[row] = sum;
  }
  for (int row = size - 1; row >= 0; --row) {
    T rest = -work[row];
    for (int k = diagonal[row] + 1; k < first[row + 1]; ++k) rest = fma(factors[k], work[column[k]], rest);
    work[row] = -rest * factors[diagonal[row]];
    if (order[row] < states) x[order[row]] = work[row];
  }
}

}  // namespace covey::lu
