#pragma once

#include "covey/detail/methods/lu.hpp"
#include "covey/detail/methods/pivoted_lu.hpp"
#include "covey/detail/methods/sparse_pattern.hpp"
#include "covey/detail/simd/rows.hpp"

namespace covey::lu {

/// Solves (shift I - J) x = b in all lanes at once, on a CPU, with one pattern and the pivots on the
/// diagonal.
///
/// An elimination is unsafe if it fails the test of threshold pivoting, with every row scaled to its largest
/// entry, and also swamps the row's diagonal. The first test alone would depend on the states' units, and the
/// second would refuse every fast oscillation. A lane with an unsafe one is factored again by itself, with
/// pivoting. So no lane depends on its neighbours.
template <class Real, class T>
class SparseLu {
 public:
  /// The last `algebraic` rows have no shift.
  SparseLu(const SparsePattern& pattern, Arena<T>& arena, int algebraic = 0)
      : pattern_(pattern),
        shifted_(pattern.size() - algebraic),
        factors_(arena, pattern.entries()),
        row_sizes_(arena, pattern.size()),
        work_(arena, pattern.size()) {}

  /// `jacobian` has the pattern's entries.
  void factor(const T& shift, const T* jacobian) {
    MaskOf<T> is_unsafe = T(0) < T(0);
    for (int row = 0; row < pattern_.size(); ++row) {
      T size(0);
      for (int k = pattern_.first[row]; k < pattern_.first[row + 1]; ++k) {
        const T value = work_[pattern_.column[k]] = entry(row, k, shift, jacobian);
        size = covey::max(size, covey::abs(value));
      }
      row_sizes_[row] = size;
      const T diagonal =
          covey::max(covey::abs(work_[row]), pattern_.order[row] < shifted_ ? covey::abs(shift) : T(0));
      const Growth growth = eliminate(row);
      const T most(int{most_growth<T>});
      is_unsafe = is_unsafe || (growth.of_row > most * size && !(growth.of_diagonal < most * diagonal));
      for (int k = pattern_.diagonal[row] + 1; k < pattern_.first[row + 1]; ++k)
        factors_[k] = work_[pattern_.column[k]];
      factors_[pattern_.diagonal[row]] = lu::inverse_of_pivot(work_[row]);
    }
    pivoted_.clear();
    if (covey::any_of(is_unsafe)) factor_with_pivoting(covey::select(is_unsafe, T(1), T(0)), shift, jacobian);
  }

  /// Replaces the right-hand side `x` by the solution.
  void solve(T* x) {
    const std::vector<std::vector<Real>> by_pivoting = solve_with_pivoting(x);
    // A store to a row may alias anything, so these would else be read again for each entry.
    const int size = pattern_.size();
    const int* const order = pattern_.order.data();
    const int* const first = pattern_.first.data();
    const int* const diagonal = pattern_.diagonal.data();
    const int* const column = pattern_.column.data();
    const T* const factors = factors_;
    T* const work = work_;
    for (int row = 0; row < size; ++row) {
      T sum = x[order[row]];
      for (int k = first[row]; k < diagonal[row]; ++k) sum = covey::fma(factors[k], work[column[k]], sum);
      work[row] = sum;
    }
    for (int row = size - 1; row >= 0; --row) {
      T rest = -work[row];
      for (int k = diagonal[row] + 1; k < first[row + 1]; ++k)
        rest = covey::fma(factors[k], work[column[k]], rest);
      x[order[row]] = work[row] = -rest * factors[diagonal[row]];
    }
    for (std::size_t k = 0; k < pivoted_.size(); ++k) {
      for (int row = 0; row < pattern_.size(); ++row)
        set_lane(x[pattern_.order[row]], pivoted_[k].first, by_pivoting[k][row]);
    }
  }

  T sign_of_determinant() const {
    T sign(1);
    for (const int k : pattern_.diagonal) set_where(factors_[k] < T(0), sign, -sign);
    return sign;
  }

  /// Of the last factorisation.
  int lanes_with_pivoting() const { return static_cast<int>(pivoted_.size()); }

 private:
  struct Growth {
    T of_row;       ///< the size of the largest row that was added
    T of_diagonal;  ///< the largest size that the diagonal entry had on the way
  };
  static constexpr int lanes = sizeof(T) / sizeof(Real);  // NOLINT(bugprone-sizeof-expression)

  KOKKOS_FORCEINLINE_FUNCTION T entry(int row, int k, const T& shift, const T* jacobian) const {
    const T start = k == pattern_.diagonal[row] && pattern_.order[row] < shifted_ ? shift : T(0);
    return pattern_.source[k] >= 0 ? start - jacobian[pattern_.source[k]] : start;
  }

  /// Clears the row in `work_` before its diagonal.
  KOKKOS_FORCEINLINE_FUNCTION Growth eliminate(int row) {
    Growth growth{T(0), T(0)};
    for (int k = pattern_.first[row]; k < pattern_.diagonal[row]; ++k) {
      const int above = pattern_.column[k];
      const T multiple = factors_[k] = -work_[above] * factors_[pattern_.diagonal[above]];
      growth.of_row = covey::max(growth.of_row, covey::abs(multiple) * row_sizes_[above]);
      for (int j = pattern_.diagonal[above] + 1; j < pattern_.first[above + 1]; ++j)
        work_[pattern_.column[j]] = covey::fma(multiple, factors_[j], work_[pattern_.column[j]]);
      const T diagonal = covey::abs(work_[row]);
      set_where(!(diagonal <= growth.of_diagonal), growth.of_diagonal, diagonal);
    }
    return growth;
  }

  [[gnu::cold, gnu::noinline]] void factor_with_pivoting(const T& is_unsafe, const T& shift,
                                                         const T* jacobian) {
    for (int lane = 0; lane < lanes; ++lane) {
      if (lane_of(is_unsafe, lane) == 0) continue;
      std::vector<typename PivotedLu<Real>::Row> rows(pattern_.size());
      for (int row = 0; row < pattern_.size(); ++row) {
        for (int k = pattern_.first[row]; k < pattern_.first[row + 1]; ++k) {
          const Real value = lane_of(entry(row, k, shift, jacobian), lane) / lane_of(row_sizes_[row], lane);
          if (value != 0) rows[row].push_back({pattern_.column[k], value});
        }
      }
      pivoted_.emplace_back(lane, PivotedLu<Real>(std::move(rows)));
    }
  }

  std::vector<std::vector<Real>> solve_with_pivoting(const T* x) {
    std::vector<std::vector<Real>> solutions;
    for (const auto& [lane, factors] : pivoted_) {
      std::vector<Real> side(pattern_.size());
      for (int row = 0; row < pattern_.size(); ++row)
        side[row] = lane_of(x[pattern_.order[row]], lane) / lane_of(row_sizes_[row], lane);
      solutions.push_back(factors.solve(std::move(side)));
    }
    return solutions;
  }

  const SparsePattern& pattern_;
  int shifted_;
  Rows<T, -1> factors_;  ///< with the diagonal inverted
  Rows<T, -1> row_sizes_;
  Rows<T, -1> work_;
  std::vector<std::pair<int, PivotedLu<Real>>> pivoted_;  ///< each with its lane
};

}  // namespace covey::lu
