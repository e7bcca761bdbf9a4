#pragma once

// The linear algebra of a Rosenbrock step: the Jacobian J, and solutions with 1 / (gamma h) - J.
// The row of an algebraic state has only -J.
//
// With tangents J is block triangular, with the model's own in every block of its diagonal. So one
// factorisation serves all directions.

#include "covey/detail/methods/lu.hpp"
#include "covey/detail/methods/system.hpp"

#ifdef COVEY_ON_CPU
#include "covey/detail/methods/sparse_lu.hpp"
#endif

namespace covey {

/// Where a derivative is infinitely steep, as a root is at 0, the error control must cope without it.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void drop_infinite_entries(T* jacobian, int count) {
  for (int k = 0; k < count; ++k) jacobian[k] = covey::select(all_finite(jacobian + k, 1), jacobian[k], T(0));
}

template <class System>
class DenseStageMatrix {
 public:
  using T = typename System::T;

  /// One that is not used takes no memory.
  KOKKOS_FUNCTION DenseStageMatrix(const System& system, Arena<T>& arena, bool is_used = true)
      : system_(system),
        jacobian_(arena, is_used ? (system.own_states() + 1) * system.states() : 0),
        matrix_(arena, is_used ? system.own_states() * system.own_states() : 0),
        pivots_(arena, system.own_states()) {}

  KOKKOS_FUNCTION void evaluate(const StepStart<T>& from) {
    const int n = system_.states();
    const int own = system_.own_states();
    const int columns = system_.uses_time() ? own + 1 : own;
    if (!evaluate_at_once(from)) {
      for (int column = 0; column < columns; ++column) {
        system_.code().jacobian_column(column < own ? column : n, from.t, from.y, from.constants,
                                       jacobian_ + column * n);
      }
    }
    drop_infinite_entries<T>(jacobian_, columns * n);
  }

  KOKKOS_FUNCTION void factor(const T& per_step, const T& per_gamma) {
    const int n = system_.states();
    const int own = system_.own_states();
    for (int row = 0; row < own; ++row) {
      for (int column = 0; column < own; ++column) matrix_[row * own + column] = -jacobian_[column * n + row];
      if (row >= own - system_.features().algebraic) continue;
      matrix_[row * own + row] = covey::fma(per_step, per_gamma, matrix_[row * own + row]);
    }
    lu::factor<T>(own, matrix_, pivots_, own - system_.features().algebraic, per_step * per_gamma);
  }

  KOKKOS_FORCEINLINE_FUNCTION void solve(T* side) {
    lu::solve<T>(system_.own_states(), matrix_, pivots_, side);
    if (system_.directions() > 0) solve_tangents(side);
  }

  KOKKOS_FUNCTION T sign_of_determinant() {
    return lu::sign_of_determinant<T>(system_.own_states(), matrix_, pivots_);
  }

  /// Both vectors have the model's own states alone.
  KOKKOS_FUNCTION void multiply(const T* vector, T* out) {
    const int own = system_.own_states();
    for (int row = 0; row < own; ++row) out[row] = T(0);
    for (int column = 0; column < own; ++column) {
      const T* entries = jacobian_ + column * system_.states();
      for (int row = 0; row < own; ++row) out[row] = covey::fma(entries[row], vector[column], out[row]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION const T* by_time() {
    return jacobian_ + system_.own_states() * system_.states();
  }

 private:
  static constexpr int known = System::known_states;
  static constexpr int known_own = System::known_own_states;

  KOKKOS_FORCEINLINE_FUNCTION bool evaluate_at_once([[maybe_unused]] const StepStart<T>& from) {
    if constexpr (known < 0) {
      return system_.code().jacobian(from.t, from.y, from.constants, jacobian_);
    } else {
      return false;
    }
  }

  COVEY_CALLED_FUNCTION void solve_tangents(T* side) {
    const int own = system_.own_states();
    for (int first = own; first <= system_.directions() * own; first += own) {
      for (int column = 0; column < own; ++column) {
        const T* coupling = jacobian_ + column * system_.states();
        for (int k = first; k < first + own; ++k) side[k] = covey::fma(coupling[k], side[column], side[k]);
      }
      lu::solve<T>(own, matrix_, pivots_, side + first);
    }
  }

  const System& system_;
  /// A column for each of the model's own states, and then the derivative by time.
  Rows<T, (known < 0 ? known : (known_own + 1) * known)> jacobian_;
  Rows<T, (known < 0 ? known : known_own * known_own)> matrix_;
  Rows<T, known_own> pivots_;
};

template <class System>
struct StageMatrix : DenseStageMatrix<System> {
  KOKKOS_FUNCTION StageMatrix(const System& system, Arena<typename System::T>& arena)
      : DenseStageMatrix<System>(system, arena) {}
};

#ifdef COVEY_ON_CPU

/// On a CPU it is sparse if the system has a pattern.
template <class Real, class T>
class StageMatrix<BankSystem<Real, T>> {
 public:
  StageMatrix(const BankSystem<Real, T>& system, Arena<T>& arena)
      : system_(system),
        dense_(system, arena, system.pattern == nullptr),
        entries_(system.pattern != nullptr ? static_cast<int>(system.pattern->jacobian.size()) : 0),
        jacobian_(arena, entries_ + system.states()) {
    if (system.pattern != nullptr) sparse_.emplace(*system.pattern, arena, system.features().algebraic);
  }

  void evaluate(const StepStart<T>& from) {
    if (!sparse_) return dense_.evaluate(from);
    system_.code().jacobian(from.t, from.y, from.constants, jacobian_);
    drop_infinite_entries<T>(jacobian_, entries_ + (system_.uses_time() ? system_.states() : 0));
  }

  void factor(const T& per_step, const T& per_gamma) {
    if (!sparse_) return dense_.factor(per_step, per_gamma);
    sparse_->factor(per_step * per_gamma, jacobian_);
  }

  void solve(T* side) {
    if (!sparse_) return dense_.solve(side);
    sparse_->solve(side);
    if (system_.directions() == 0) return;
    const int own = system_.own_states();
    for (int k = 0; k < entries_; ++k) {
      const auto [row, column] = system_.pattern->jacobian[k];
      if (row >= own) side[row] = covey::fma(jacobian_[k], side[column], side[row]);
    }
    for (int first = own; first <= system_.directions() * own; first += own) sparse_->solve(side + first);
  }

  void multiply(const T* vector, T* out) {
    if (!sparse_) return dense_.multiply(vector, out);
    std::fill_n(out, system_.own_states(), T(0));
    for (int k = 0; k < entries_; ++k) {
      const auto [row, column] = system_.pattern->jacobian[k];
      if (row < system_.own_states()) out[row] = covey::fma(jacobian_[k], vector[column], out[row]);
    }
  }

  T sign_of_determinant() { return sparse_ ? sparse_->sign_of_determinant() : dense_.sign_of_determinant(); }

  const T* by_time() { return sparse_ ? jacobian_ + entries_ : dense_.by_time(); }

 private:
  const BankSystem<Real, T>& system_;
  DenseStageMatrix<BankSystem<Real, T>> dense_;
  int entries_;
  Rows<T, -1> jacobian_;  ///< the pattern's entries, and then the derivative by time
  std::optional<lu::SparseLu<Real, T>> sparse_;
};

#endif

}  // namespace covey
