#pragma once

// The forms in which the steppers take a method's coefficients.

#include <cstdint>

#include "covey/detail/methods/solver.hpp"

namespace covey {

/// With the derivative at the end of the step, and those that only the interpolant needs.
inline constexpr int most_stages = 19;

/// A step's interpolant is y + s (r1 + (1 - s) (r2 + s (r3 + (1 - s) (r4 + ...)))), a share s of the way. The
/// first three rows make a cubic, which costs next to nothing.
inline constexpr int cubic_rows = 3;
inline constexpr int most_dense_rows = 7;

/// That sum for one state, whose entries in the rows lie `stride` apart. T may be a node of a graph.
template <class T>
T interpolated(const T& start, const T* rows, int count, int stride, const T& share) {
  const T rest = T(1) - share;
  T sum = rows[(count - 1) * stride];
  for (int row = count - 2; row >= 0; --row) sum = fma(row % 2 == 0 ? rest : share, sum, rows[row * stride]);
  return fma(share, sum, start);
}

/// `scale` times a weighted sum of stages, with the zero weights left out.
template <class Real>
struct Combination {
  int terms = 0;
  int stages[most_stages] = {};
  Real weights[most_stages] = {};
  Real scale = 1;
};

/// An explicit Runge-Kutta method. Stage number `stages` is the derivative at the end of the step.
template <class Real>
struct ExplicitTableau {
  int stages = 0;
  Real nodes[most_stages] = {};
  Combination<Real> rows[most_stages];
  Combination<Real> solution;
  Combination<Real> error;
  /// An `error` that only compares stages of equal nodes is blind to the error of a quadrature. This second
  /// estimate sees it, at a lower order.
  Combination<Real> quadrature_error;
  /// The stage that the interpolant's cubic takes for the derivative at the end.
  int end_stage = 0;
  /// The stages after number `stages`, which only the interpolant needs. They are in `nodes` and `rows`.
  int dense_stages = 0;
  int dense_rows = cubic_rows;
  Combination<Real> beyond_cubic[most_dense_rows - cubic_rows];
  /// An `error` of far lower order than the solution is tempered by how much smaller it is than this one.
  Combination<Real> coarse_error;
};

/// A stiffly accurate Rosenbrock method, in the form that needs no product with the Jacobian J:
///   (1 / (gamma h) - J) k_i = f(t + nodes_i h, y + sum a_ij k_j) + sum c_ij k_j / h + time_weights_i h df/dt
/// The last stage's argument is the embedded solution, and its k the error.
template <class Real>
struct RosenbrockTableau {
  static constexpr int most_stages = 8;
  static constexpr int most_rows = cubic_rows + 1;
  /// This is the number of stages of rodas4.
  static constexpr int stages = 6;

  Real gamma;
  Real nodes[most_stages];
  Real time_weights[most_stages];
  Real a[most_stages][most_stages];
  Real c[most_stages][most_stages];
  /// The weights of the first `dense_terms` k_j in the interpolant's rows after the first.
  Real dense[most_rows - 1][most_stages];
  int stage_count = stages;
  int dense_rows = cubic_rows;
  int dense_terms = stages - 1;
};

/// A Taylor method has no coefficients of its own.
struct NoTableau {};

/// A stiff method, and under `auto` the explicit one that a sample takes while it can.
template <class Real>
struct SwitchingTableau {
  RosenbrockTableau<Real> stiff;
  ExplicitTableau<Real> cheap;  ///< without stages if there is none
  Combination<Real> last_gap;   ///< from the argument of its last stage to its solution, at the same time
};

}  // namespace covey
