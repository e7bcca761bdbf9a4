#pragma once

// The explicit steps, each written once. T is a bank, a pack, a lone number, or a node of a graph, which so
// records the whole step. `derivative(t, y, out)` is the model's, and has `n` states. N is the same number if
// the compiler is to unroll the loops over them, and else 0. Calls are unqualified, for the sake of the
// nodes.

#include "covey/detail/methods/tableau.hpp"
#include "covey/detail/simd/rows.hpp"

namespace covey::on_rows {

/// What a step of RK4 keeps of its length h: h, h / 2 and h / 6.
inline constexpr int rk4_lengths = 3;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION void set_rk4_lengths(const T& h, T* lengths) {
  lengths[0] = h;
  lengths[1] = h * T(0.5);
  lengths[2] = h * T(1.0 / 6);
}

/// Has the bits of `explicit_step` with RK4's tableau, but adds each stage to the solution's sum at once,
/// which frees its registers. Returns the state after the step, which lies in the 3 n rows of `spare`.
template <int N, class T, class Derivative>
KOKKOS_FORCEINLINE_FUNCTION T* rk4_step(int n, const Derivative& derivative, const T& t, const T* lengths,
                                        const T* y, T* spare) {
  T* const sum = spare;
  T* const argument = sum + n;
  T* const stage = argument + n;
  const T h = lengths[0];
  const T half = lengths[1];
  const T middle = fma(T(0.5), h, t);
  derivative(t, y, sum);
  for_each_index<N>(n, [&](int k) { argument[k] = fma(half, sum[k], y[k]); });
  for_each_index<2>(2, [&](int turn) {
    derivative(middle, argument, stage);
    for_each_index<N>(n, [&](int k) {
      sum[k] = fma(T(2), stage[k], sum[k]);
      argument[k] = fma(turn == 0 ? half : h, stage[k], y[k]);
    });
  });
  derivative(h + t, argument, stage);
  for_each_index<N>(n, [&](int k) { sum[k] = fma(lengths[2], sum[k] + stage[k], y[k]); });
  return sum;
}

/// Takes the `weights` of the states from after the RK4 step that starts at `y` to before it. A weight is the
/// derivative of the final sum by the value that it belongs to. `pull_back(t, y, of_stage, out)` writes the
/// weights of a stage's argument from those of the stage. `spare` has 7 n rows.
template <int N, class T, class Derivative, class PullBack>
KOKKOS_FORCEINLINE_FUNCTION void rk4_step_back(int n, const Derivative& derivative, const PullBack& pull_back,
                                               const T& t, const T* lengths, const T* y, T* weights,
                                               T* spare) {
  T* const of_stage = spare + 3 * n;
  T* const of_argument = of_stage + n;
  T* const sixths = of_argument + n;
  T* const sum = sixths + n;
  const T middle = fma(T(0.5), lengths[0], t);
  const T times[]{t, middle, middle, lengths[0] + t};
  const T* const arguments[]{y, spare, spare + n, spare + 2 * n};
  // How far the argument of the stage after this one lies along it.
  const auto reach = [&](int stage) { return lengths[stage == 2 ? 0 : 1]; };
  for_each_index<3>(3, [&](int stage) {
    derivative(times[stage], arguments[stage], of_stage);
    for_each_index<N>(n, [&](int k) { spare[stage * n + k] = fma(reach(stage), of_stage[k], y[k]); });
  });
  for_each_index<N>(n, [&](int k) { sixths[k] = lengths[2] * weights[k]; });
  pull_back(times[3], arguments[3], sixths, of_argument);
  for_each_index<N>(n, [&](int k) { sum[k] = of_argument[k]; });
  for_each_index<3>(3, [&](int later_stages) {
    const int stage = 2 - later_stages;
    for_each_index<N>(n, [&](int k) {
      of_stage[k] = fma(reach(stage), of_argument[k], stage == 0 ? sixths[k] : sixths[k] + sixths[k]);
    });
    pull_back(times[stage], arguments[stage], of_stage, of_argument);
    for_each_index<N>(n, [&](int k) { sum[k] = sum[k] + of_argument[k]; });
  });
  for_each_index<N>(n, [&](int k) { weights[k] = weights[k] + sum[k]; });
}

/// If the row is a constant, `Stages` bounds its terms, and is else 0.
template <int Stages, class T, class Real>
KOKKOS_FORCEINLINE_FUNCTION T weighted_sum(int n, const Combination<Real>& row, const T* stages) {
  T total = T(row.weights[0]) * stages[row.stages[0] * n];
  for_each_index<Stages>(row.terms - 1, [&](int j) {
    total = fma(T(row.weights[j + 1]), stages[row.stages[j + 1] * n], total);
  });
  return total;
}

/// Calls `use(k, sum)` for each state. So many `Together` share each term's weight and address, and do not
/// wait for each other.
template <int Together, class T, class Real, class Use>
KOKKOS_FORCEINLINE_FUNCTION void for_each_sum(int n, const Combination<Real>& row, const T* stages,
                                              const Use& use) {
  int k = 0;
  if constexpr (Together > 1) {
    for (; k + Together <= n; k += Together) {
      const T* term = stages + row.stages[0] * n + k;
      T sums[Together];
      for_each_index<Together>(Together, [&](int state) { sums[state] = T(row.weights[0]) * term[state]; });
      for (int j = 1; j < row.terms; ++j) {
        term = stages + row.stages[j] * n + k;
        for_each_index<Together>(
            Together, [&](int state) { sums[state] = fma(T(row.weights[j]), term[state], sums[state]); });
      }
      for_each_index<Together>(Together, [&](int state) { use(k + state, sums[state]); });
    }
  }
  for (; k < n; ++k) use(k, weighted_sum<0>(n, row, stages + k));
}

template <int Stages, int Together, class T, class Real>
KOKKOS_FORCEINLINE_FUNCTION void combine(int n, const Combination<Real>& row, const T* stages, const T& h,
                                         T* out) {
  const T length = h * T(row.scale);
  if constexpr (Stages == 0) {
    for_each_sum<Together>(n, row, stages, [&](int k, const T& sum) { out[k] = length * sum; });
  } else {
    for (int k = 0; k < n; ++k) out[k] = length * weighted_sum<Stages>(n, row, stages + k);
  }
}

/// All stages after the first, and the solution. `Stages` is their number if the tableau is a constant.
template <int N, int Stages, int Together = 1, class T, class Real, class Derivative>
KOKKOS_FORCEINLINE_FUNCTION void explicit_step(int n, const Derivative& derivative,
                                               const ExplicitTableau<Real>& tableau, const T& t, const T& h,
                                               const T* y, T* stages, T* out) {
  for_each_index<Stages>(tableau.stages, [&](int earlier) {
    const int stage = earlier + 1;
    const Combination<Real>& row = stage < tableau.stages ? tableau.rows[stage] : tableau.solution;
    const T length = h * T(row.scale);
    const auto move = [&](int k, const T& sum) { out[k] = fma(length, sum, y[k]); };
    if constexpr (Stages == 0) {
      for_each_sum<Together>(n, row, stages, move);
    } else {
      for_each_index<N>(n, [&](int k) { move(k, weighted_sum<Stages>(n, row, stages + k)); });
    }
    if (stage < tableau.stages) derivative(fma(T(tableau.nodes[stage]), h, t), out, stages + stage * n);
  });
}

/// `sum += a b`, for square matrices that are row by row.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void add_matrix_product(int n, const T* a, const T* b, T* sum) {
  for (int k = 0; k < n * n; ++k) {
    for (int j = 0; j < n; ++j) sum[k] = sum[k] + a[k / n * n + j] * b[j * n + k % n];
  }
}

/// For y' = A y, an RK4 step adds y times B + B^2 / 2 + B^3 / 6 + B^4 / 24, where B = h A. This writes that
/// matrix. It lacks the I, beside which the rest would be rounded the same way in every step. `spare` has
/// 2 n (n + 1) rows.
template <class T, class Derivative>
KOKKOS_FUNCTION void one_step_matrix(int n, const Derivative& derivative, const T& h, T* matrix, T* spare) {
  T* const square = spare;
  T* const factor = square + n * n;
  T* const unit = factor + n * n;
  T* const column_of_a = unit + n;
  for (int column = 0; column < n; ++column) {
    for (int k = 0; k < n; ++k) unit[k] = T(k == column ? 1 : 0);
    derivative(T(0), unit, column_of_a);
    for (int row = 0; row < n; ++row) matrix[row * n + column] = h * column_of_a[row];
  }
  // Two products suffice, as B + B^2 (I / 2 + B / 6 + B^2 / 24).
  for (int k = 0; k < n * n; ++k) square[k] = T(0);
  add_matrix_product(n, matrix, matrix, square);
  for (int k = 0; k < n * n; ++k) factor[k] = fma(square[k], T(1.0 / 24), matrix[k] * T(1.0 / 6));
  for (int k = 0; k < n; ++k) factor[k * n + k] = factor[k * n + k] + T(0.5);
  add_matrix_product(n, square, factor, matrix);
}

}  // namespace covey::on_rows
