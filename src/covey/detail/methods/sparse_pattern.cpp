#include "covey/detail/methods/sparse_pattern.hpp"

#include <algorithm>
#include <bitset>

#include "covey/detail/base/limits.hpp"

namespace covey {
namespace {

/// Eliminates the state with the fewest neighbours first, which then become neighbours of each other.
class MinimumDegree {
 public:
  MinimumDegree(int states, const std::vector<MatrixEntry>& jacobian) : neighbours_(states), degree_(states) {
    for (const auto& [row, column] : jacobian) {
      if (row < states && row != column) neighbours_[row][column] = neighbours_[column][row] = true;
    }
    for (int state = 0; state < states; ++state) degree_[state] = neighbours_[state].count();
  }

  /// Returns the state, and leaves its neighbours in `later`.
  int eliminate_next(std::vector<int>& later) {
    const auto state = static_cast<int>(std::ranges::min_element(degree_) - degree_.begin());
    degree_[state] = SIZE_MAX;
    later.clear();
    for (int other = 0; other < std::ssize(degree_); ++other) {
      if (!neighbours_[state][other]) continue;
      later.push_back(other);
      (neighbours_[other] |= neighbours_[state]).reset(other).reset(state);
      degree_[other] = neighbours_[other].count();
    }
    return state;
  }

 private:
  std::vector<std::bitset<limits::states>> neighbours_;
  std::vector<std::size_t> degree_;
};

}  // namespace

std::optional<SparsePattern> SparsePattern::of(int states, std::vector<MatrixEntry> jacobian,
                                               std::int64_t most_entries) {
  SparsePattern pattern;
  pattern.shifted_rows = states;
  MinimumDegree elimination(states, jacobian);
  std::vector<int> place(states);
  std::vector<int> later;
  std::vector<std::vector<int>> rows(states);  // of states, by state
  std::int64_t entries = states;
  for (int turn = 0; turn < states; ++turn) {
    const int state = elimination.eliminate_next(later);
    entries += 2 * std::ssize(later);
    if (entries > most_entries) return std::nullopt;
    pattern.work += std::ssize(later) * (std::ssize(later) + 1);
    place[state] = turn;
    pattern.order.push_back(state);
    rows[state].push_back(state);
    for (const int other : later) {
      rows[state].push_back(other);
      rows[other].push_back(state);
    }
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
  for (int row = 0; row < states; ++row) pattern.diagonal.push_back(entry_at(row, row));
  pattern.source.assign(pattern.column.size(), -1);
  for (int k = 0; k < std::ssize(jacobian); ++k) {
    if (jacobian[k].row < states)
      pattern.source[entry_at(place[jacobian[k].row], place[jacobian[k].column])] = k;
  }
  pattern.jacobian = std::move(jacobian);
  return pattern;
}

}  // namespace covey
