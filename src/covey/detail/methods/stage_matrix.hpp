#pragma once

// The linear algebra of a Rosenbrock step: the Jacobian J, and solutions with 1 / (gamma h) - J.
// The row of an algebraic state has only -J.
//
// With tangents J is block triangular, with the model's own in every block of its diagonal. So one
// factorisation serves all directions.

#include "covey/detail/methods/sparse_factors.hpp"

namespace covey {

/// It is sparse if the system's Jacobian has a pattern.
template <class System>
class StageMatrix {
 public:
  using T = typename System::T;

  KOKKOS_FUNCTION StageMatrix(const System& system, Arena<T>& arena)
      : system_(system),
        jacobian_(arena, jacobian_rows(system.shape())),
        dense_(arena, is_sparse() ? 0 : own() * own()),
        pivots_(arena, is_sparse() ? 0 : own()),
        hubs_(arena, system.shape().hubs),
        sparse_(system, arena) {}

  KOKKOS_FUNCTION void evaluate(const StepStart<T>& from) {
    call<Function::jacobian>(system_, from.t, from.y, from.constants, jacobian_);
    // Where a derivative is infinitely steep, as a root is at 0, the error control must cope without it.
    T* const entries = jacobian_;
    const int count = jacobian_rows(system_.shape());
    if (lanes_of<T> > 1 && !covey::any_of(!all_finite<T>(entries, count))) return;
    for (int k = 0; k < count; ++k) entries[k] = covey::select(all_finite(entries + k, 1), entries[k], T(0));
  }

  KOKKOS_FUNCTION void factor(const T& per_step, const T& per_gamma) {
    if (is_sparse()) return sparse_.factor(per_step * per_gamma, jacobian_);
    const int n = own();
    const int shifted = n - system_.features().algebraic;
    for (int row = 0; row < n; ++row) {
      for (int column = 0; column < n; ++column) dense_[row * n + column] = -dense_column(column)[row];
      if (row < shifted) dense_[row * n + row] = covey::fma(per_step, per_gamma, dense_[row * n + row]);
    }
    lu::factor<T>(n, dense_, pivots_, shifted, per_step * per_gamma);
  }

  KOKKOS_FORCEINLINE_FUNCTION void solve(T* side) {
    solve_block(side);
    if (system_.directions() > 0) solve_tangents(side);
  }

  KOKKOS_FUNCTION T sign_of_determinant() {
    return is_sparse() ? sparse_.sign_of_determinant() : lu::sign_of_determinant<T>(own(), dense_, pivots_);
  }

  /// Both vectors have the model's own states alone.
  KOKKOS_FUNCTION void multiply(const T* vector, T* out) {
    for (int row = 0; row < own(); ++row) out[row] = T(0);
    add_product(0, own(), vector, out);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t fallbacks() const { return sparse_.fallbacks; }

  KOKKOS_FORCEINLINE_FUNCTION const T* by_time() { return jacobian_ + entries_of(system_.shape()); }

 private:
  static constexpr int known_dense = System::known.jacobian_entries > 0 ? 0 : System::known_own_states;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int entries_of(const Shape& shape) {
    return shape.jacobian_entries > 0 ? shape.jacobian_entries : shape.own_states * shape.states;
  }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int jacobian_rows(const Shape& shape) {
    return entries_of(shape) + (shape.uses_time ? shape.states : 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION int own() const { return system_.own_states(); }
  KOKKOS_FORCEINLINE_FUNCTION bool is_sparse() const { return system_.shape().jacobian_entries > 0; }
  KOKKOS_FORCEINLINE_FUNCTION const T* dense_column(int column) {
    return jacobian_ + column * system_.states();
  }

  KOKKOS_FORCEINLINE_FUNCTION void solve_block(T* side) {
    if (is_sparse()) return sparse_.solve(side);
    lu::solve<T>(own(), dense_, pivots_, side);
  }

  COVEY_CALLED_FUNCTION void solve_tangents(T* side) {
    const int end = (1 + system_.directions()) * own();
    add_product(own(), end, side, side);
    for (int first = own(); first < end; first += own()) solve_block(side + first);
  }

  /// Adds the Jacobian's product with `vector` to the rows of `out` from `first` to `end`.
  KOKKOS_FORCEINLINE_FUNCTION void add_product(int first, int end, const T* vector, T* out) {
    const int n = system_.states();
    for (int k = 0; k < system_.shape().hubs; ++k) hubs_[k] = T(0);
    for (int k = 0; k < system_.shape().jacobian_entries; ++k) {
      const auto [row, column] = system_.jacobian_entry(k);
      if (row < first || (row >= end && row < n)) continue;
      T& sum = row < n ? out[row] : hubs_[row - n];
      sum = covey::fma(jacobian_[k], column < n ? vector[column] : hubs_[column - n], sum);
    }
    for (int column = 0; column < own() && !is_sparse(); ++column) {
      const T* entries = dense_column(column);
      for (int row = first; row < end; ++row) out[row] = covey::fma(entries[row], vector[column], out[row]);
    }
  }

  const System& system_;
  Rows<T, System::if_known(jacobian_rows(System::known))> jacobian_;  ///< as Function::jacobian writes it
  Rows<T, System::if_known(known_dense* known_dense)> dense_;
  Rows<T, known_dense> pivots_;
  Rows<T, System::if_known(System::known.hubs)> hubs_;  ///< how they change along a vector
  SparseFactors<System> sparse_;
};

}  // namespace covey
