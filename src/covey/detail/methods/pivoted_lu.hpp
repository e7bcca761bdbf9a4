#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace covey::lu {

/// A sparse LU of one matrix, with partial pivoting, which finds its pattern as it goes. It serves the rare
/// lane for which the pivots of factor_sparse are too small.
template <class Real>
class PivotedLu {
 public:
  struct Entry {
    int column;
    Real value;
  };
  using Row = std::vector<Entry>;  ///< by rising column

  /// A singular matrix gives solutions that are not finite.
  explicit PivotedLu(std::vector<Row> rows) : rows_(std::move(rows)) {
    std::vector<std::vector<int>> opening_with(rows_.size());
    const auto file = [&](int row) {
      if (!rows_[row].empty()) opening_with[rows_[row].front().column].push_back(row);
    };
    for (int row = 0; row < std::ssize(rows_); ++row) file(row);
    for (const std::vector<int>& candidates : opening_with) {
      if (candidates.empty()) return;
      const int pivot =
          std::ranges::max(candidates, {}, [&](int row) { return std::abs(rows_[row].front().value); });
      pivots_.push_back(pivot);
      for (const int row : candidates) {
        if (row == pivot) continue;
        eliminate(row, pivot);
        file(row);
      }
    }
  }

  std::vector<Real> solve(std::vector<Real> side) const {
    std::vector<Real> x(side.size(), NAN);
    if (pivots_.size() < rows_.size()) return x;
    for (const auto& [row, pivot, multiple] : eliminations_)
      side[row] = std::fma(multiple, side[pivot], side[row]);
    for (auto k = std::ssize(pivots_); k-- > 0;) {
      const Row& row = rows_[pivots_[k]];
      Real rest = side[pivots_[k]];
      for (std::size_t j = 1; j < row.size(); ++j) rest = std::fma(-row[j].value, x[row[j].column], rest);
      x[k] = rest / row.front().value;
    }
    return x;
  }

 private:
  struct Elimination {
    int row, pivot;
    Real multiple;
  };

  void eliminate(int row, int pivot) {
    const Row& own = rows_[row];
    const Real multiple = -own.front().value / rows_[pivot].front().value;
    eliminations_.push_back({row, pivot, multiple});
    Row sum;
    sum.reserve(own.size() + rows_[pivot].size());
    auto next = own.begin() + 1;
    for (auto other = rows_[pivot].begin() + 1; other != rows_[pivot].end(); ++other) {
      while (next != own.end() && next->column < other->column) sum.push_back(*next++);
      const Real before = next != own.end() && next->column == other->column ? (next++)->value : 0;
      sum.push_back({other->column, std::fma(multiple, other->value, before)});
    }
    sum.insert(sum.end(), next, own.end());
    rows_[row] = std::move(sum);
  }

  std::vector<Row> rows_;
  std::vector<int> pivots_;
  std::vector<Elimination> eliminations_;
};

}  // namespace covey::lu
