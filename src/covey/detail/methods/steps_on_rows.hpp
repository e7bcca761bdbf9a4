#pragma once

// Steps of a model whose size is known only at run time. They do the operations of RungeKutta and ModelOnRows
// in the same order. T is a bank, a lone number, or a node of a graph, which so records the whole step.
// `derivative(t, y, out)` is the model's.

#include "covey/detail/methods/tableaux.hpp"
#include "covey/detail/simd/rows.hpp"

namespace covey::on_rows {

/// What a step of RK4 keeps of its length h: h, h / 2 and h / 6.
inline constexpr int rk4_lengths = 3;

template <class T>
void set_rk4_lengths(const T& h, T* lengths) {
  lengths[0] = h;
  lengths[1] = h * T(0.5);
  lengths[2] = h * T(1.0 / 6);
}

/// Returns the state after the step, which lies in the 3 n rows of `spare`.
template <class T, class Derivative>
T* rk4_step(int n, const Derivative& derivative, const T& t, const T* lengths, const T* y, T* spare) {
  T* const sum = spare;
  T* const argument = sum + n;
  T* const stage = argument + n;
  const T h = lengths[0];
  const T half = lengths[1];
  const T middle = fma(T(0.5), h, t);
  derivative(t, y, sum);
  for (int k = 0; k < n; ++k) argument[k] = fma(half, sum[k], y[k]);
  for (const T& length : {half, h}) {
    derivative(middle, argument, stage);
    for (int k = 0; k < n; ++k) {
      sum[k] = fma(T(2), stage[k], sum[k]);
      argument[k] = fma(length, stage[k], y[k]);
    }
  }
  derivative(h + t, argument, stage);
  for (int k = 0; k < n; ++k) sum[k] = fma(lengths[2], sum[k] + stage[k], y[k]);
  return sum;
}

template <class T, class Real>
[[gnu::always_inline]] inline T weighted_sum(int n, const Combination<Real>& row, const T* stages) {
  T total = T(row.weights[0]) * stages[row.slopes[0] * n];
  for (int j = 1; j < row.terms; ++j) total = fma(T(row.weights[j]), stages[row.slopes[j] * n], total);
  return total;
}

template <class T, class Real>
void combine(int n, const Combination<Real>& row, const T* stages, const T& h, T* out) {
  const T length = h * T(row.scale);
  for (int k = 0; k < n; ++k) out[k] = length * weighted_sum(n, row, stages + k);
}

/// All stages after the first, and the solution.
template <class T, class Real, class Derivative>
void explicit_step(int n, const Derivative& derivative, const ExplicitTableau<Real>& tableau, const T& t,
                   const T& h, const T* y, T* stages, T* out) {
  for (int stage = 1;; ++stage) {
    const Combination<Real>& row = stage < tableau.stages ? tableau.rows[stage] : tableau.solution;
    const T length = h * T(row.scale);
    for (int k = 0; k < n; ++k) out[k] = fma(length, weighted_sum(n, row, stages + k), y[k]);
    if (stage == tableau.stages) return;
    derivative(fma(T(tableau.nodes[stage]), h, t), out, stages + stage * n);
  }
}

}  // namespace covey::on_rows
