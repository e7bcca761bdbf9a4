#include "covey/detail/methods/sparse_pattern.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>

namespace covey {
namespace {

/// Markowitz's rule on the diagonal: the next pivot is the one whose elimination takes the fewest products.
class Markowitz {
 public:
  Markowitz(int size, const std::vector<MatrixEntry>& jacobian)
      : rows_(size, Set(size)), columns_(size, Set(size)), products_(size) {
    for (const auto& [row, column] : jacobian) {
      if (row < size && row != column) rows_[row][column] = columns_[column][row] = true;
    }
    for (int k = 0; k < size; ++k) count(k);
  }

  /// Returns the pivot, and leaves what remains of its row and of its column in `right` and `below`.
  int eliminate_next(std::vector<int>& right, std::vector<int>& below) {
    const auto pivot = static_cast<int>(std::ranges::min_element(products_) - products_.begin());
    products_[pivot] = SIZE_MAX;
    list(rows_[pivot], right);
    list(columns_[pivot], below);
    for (const int row : below) (rows_[row] |= rows_[pivot]).reset(row).reset(pivot);
    for (const int column : right) (columns_[column] |= columns_[pivot]).reset(column).reset(pivot);
    for (const int k : below) count(k);
    for (const int k : right) count(k);
    return pivot;
  }

 private:
  using Set = boost::dynamic_bitset<>;

  static void list(const Set& set, std::vector<int>& members) {
    members.clear();
    for (auto k = set.find_first(); k != Set::npos; k = set.find_next(k))
      members.push_back(static_cast<int>(k));
  }

  void count(int k) { products_[k] = rows_[k].count() * columns_[k].count(); }

  std::vector<Set> rows_, columns_;
  std::vector<std::size_t> products_;
};

}  // namespace

std::optional<SparsePattern> SparsePattern::of(int size, std::vector<MatrixEntry> jacobian,
                                               std::int64_t most_entries) {
  SparsePattern pattern;
  pattern.states = pattern.shifted_rows = size;
  Markowitz elimination(size, jacobian);
  std::vector<int> place(size);
  std::vector<int> right;
  std::vector<int> below;
  std::vector<std::vector<int>> rows(size);  // the columns of each row, before they are ordered
  std::int64_t entries = size;
  for (int turn = 0; turn < size; ++turn) {
    const int pivot = elimination.eliminate_next(right, below);
    entries += std::ssize(right) + std::ssize(below);
    if (entries > most_entries) return std::nullopt;
    pattern.work += std::ssize(below) * (std::ssize(right) + 1);
    place[pivot] = turn;
    pattern.order.push_back(pivot);
    rows[pivot].push_back(pivot);
    rows[pivot].insert(rows[pivot].end(), right.begin(), right.end());
    for (const int row : below) rows[row].push_back(pivot);
  }
  pattern.first = {0};
  for (const int state : pattern.order) {
    for (const int other : rows[state]) pattern.column.push_back(place[other]);
    std::sort(pattern.column.begin() + pattern.first.back(), pattern.column.end());
    pattern.first.push_back(pattern.entries());
  }
  const auto entry_at = [&](int row, int column) {
    const auto columns = pattern.column.begin();
    return static_cast<int>(
        std::lower_bound(columns + pattern.first[row], columns + pattern.first[row + 1], column) - columns);
  };
  for (int row = 0; row < size; ++row) pattern.diagonal.push_back(entry_at(row, row));
  pattern.source.assign(pattern.column.size(), -1);
  for (int k = 0; k < std::ssize(jacobian); ++k) {
    if (jacobian[k].row < size)
      pattern.source[entry_at(place[jacobian[k].row], place[jacobian[k].column])] = k;
  }
  pattern.jacobian = std::move(jacobian);
  return pattern;
}

}  // namespace covey
