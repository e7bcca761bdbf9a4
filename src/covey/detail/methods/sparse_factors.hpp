#pragma once

#include "covey/detail/methods/pivoted_lu.hpp"
#include "covey/detail/methods/sparse_lu.hpp"
#include "covey/detail/methods/system.hpp"

namespace covey {

/// The sparse factors of a GPU's thread. It has no room for another factorisation, so an unsafe one gives
/// NaN, and the step is tried again with a shorter length, which makes the diagonal larger.
template <class System>
class SparseFactors {
 public:
  using T = typename System::T;

  KOKKOS_FUNCTION SparseFactors(const System& system, Arena<T>& arena)
      : system_(system), factors_(arena, 0) {}

  KOKKOS_FORCEINLINE_FUNCTION void factor(const T& shift, const T* jacobian) {
    call<Function::factor>(system_, shift, jacobian, factors_, is_unsafe_);
    if (is_unsafe_ > T(0) && all_finite(&shift, 1)) ++fallbacks;
  }

  KOKKOS_FORCEINLINE_FUNCTION void solve(T* x) {
    call<Function::solve>(system_, factors_, x);
    set_where(is_unsafe_ > T(0), x[0], T(NAN));
  }

  /// Only algebraic states need it, and on a GPU their matrix is dense.
  KOKKOS_FUNCTION static T sign_of_determinant() { return T(NAN); }

  int fallbacks = 0;  ///< how many factorisations were unsafe

 private:
  const System& system_;
  Rows<T, System::known.factor_entries> factors_;
  T is_unsafe_{0};
};

#ifdef COVEY_ON_CPU

/// Those of a CPU's bank. A lane whose factors are unsafe is factored again by itself, with pivoting. So no
/// lane depends on its neighbours.
template <class Real, class T>
class SparseFactors<BankSystem<Real, T>> {
 public:
  SparseFactors(const BankSystem<Real, T>& system, Arena<T>& arena)
      : system_(system),
        factors_(arena, system.shape().factor_entries),
        work_(arena, system.pattern != nullptr ? 2 * system.pattern->size() : 0) {}

  /// `jacobian` has the pattern's entries.
  void factor(const T& shift, const T* jacobian) {
    T is_unsafe;
    if (system_.shape().has_lu) {
      call<Function::factor>(system_, shift, jacobian, factors_, is_unsafe);
    } else {
      is_unsafe = lu::factor_sparse<T>(pattern(), shift, jacobian, T(lu::most_growth<T>), factors_, work_);
    }
    pivoted_.clear();
    // A lane that waits for the others takes a step of length 0, whose shift is infinite and of no use.
    set_where(!all_finite(&shift, 1), is_unsafe, T(0));
    if (covey::any_of(is_unsafe > T(0))) factor_with_pivoting(is_unsafe, shift, jacobian);
  }

  /// Replaces the right-hand side `x` by the solution.
  void solve(T* x) {
    if (!pivoted_.empty()) return solve_with_pivoting(x);
    solve_on_diagonal(x);
  }

  T sign_of_determinant() const {
    T sign(1);
    for (const int k : pattern().diagonal) set_where(factors_[k] < T(0), sign, -sign);
    return sign;
  }

  std::int64_t fallbacks = 0;  ///< how many factorisations of a lane have needed row exchanges

 private:
  struct PivotedLane {
    int lane;
    std::vector<Real> row_sizes;  ///< by which each row is divided
    lu::PivotedLu<Real> factors;
  };

  const SparsePattern& pattern() const { return *system_.pattern; }

  void solve_on_diagonal(T* x) {
    if (system_.shape().has_lu) return call<Function::solve>(system_, factors_, x);
    lu::solve_sparse<T>(pattern(), factors_, x, work_);
  }

  [[gnu::cold, gnu::noinline]] void factor_with_pivoting(const T& is_unsafe, const T& shift,
                                                         const T* jacobian) {
    for (int lane = 0; lane < lanes_of<T>; ++lane) {
      if (lane_of(is_unsafe, lane) == 0) continue;
      std::vector<typename lu::PivotedLu<Real>::Row> rows(pattern().size());
      std::vector<Real> sizes(pattern().size());
      for (int row = 0; row < pattern().size(); ++row) {
        for (int k = pattern().first[row]; k < pattern().first[row + 1]; ++k) {
          const Real value = lane_of(lu::sparse_entry(pattern(), row, k, shift, jacobian), lane);
          if (value != 0) rows[row].push_back({pattern().column[k], value});
          sizes[row] = std::max(sizes[row], std::abs(value));
        }
        for (auto& entry : rows[row]) entry.value /= sizes[row];
      }
      ++fallbacks;
      pivoted_.push_back({lane, std::move(sizes), lu::PivotedLu<Real>(std::move(rows))});
    }
  }

  [[gnu::cold, gnu::noinline]] void solve_with_pivoting(T* x) {
    std::vector<std::vector<Real>> solutions;
    for (const auto& [lane, sizes, factors] : pivoted_) {
      std::vector<Real> side(pattern().size());
      for (int row = 0; row < pattern().size(); ++row)
        side[row] = pattern().is_hub(row) ? 0 : lane_of(x[pattern().order[row]], lane) / sizes[row];
      solutions.push_back(factors.solve(std::move(side)));
    }
    solve_on_diagonal(x);
    for (std::size_t k = 0; k < pivoted_.size(); ++k) {
      for (int row = 0; row < pattern().size(); ++row) {
        if (!pattern().is_hub(row)) set_lane(x[pattern().order[row]], pivoted_[k].lane, solutions[k][row]);
      }
    }
  }

  const BankSystem<Real, T>& system_;
  Rows<T, -1> factors_, work_;
  std::vector<PivotedLane> pivoted_;
};

#endif

}  // namespace covey
