#pragma once

// Where a Jacobian and its factors have entries. It is worked out once, for all lanes and steps.

#include <cstdint>
#include <optional>
#include <vector>

namespace covey {

/// Below it a dense LU is as fast.
inline constexpr int fewest_sparse_states = 10;

struct MatrixEntry {
  int row, column;
};

/// The factors of a matrix whose rows and columns are both put in `order`, with the pivots on the diagonal.
///
/// A *hub* is a value such as a density, which depends on many states and enters many right sides. It would
/// fill the Jacobian. So it is a further unknown, with a row that says how it follows the states, and a
/// column that says what follows it. Eliminating those gives the exact Jacobian again.
struct SparsePattern {
  /// The Jacobian's entries, as the model computes them. Their rows and columns count the states, any
  /// tangents, and then the hubs. Those in the hubs' rows come first, in the order of the hubs.
  std::vector<MatrixEntry> jacobian;
  /// The unknown in each place: a state, or from `states` on a hub. It keeps the factors sparse.
  std::vector<int> order;
  /// Row i has the entries from `first[i]` to `first[i + 1]`, by rising column.
  std::vector<int> first, diagonal;
  /// For each entry of the factors: its column's place in the order, and its position in `jacobian`, or -1.
  std::vector<int> column, source;
  /// The multiplies that one factorisation takes.
  std::int64_t work = 0;

  int states = 0;
  /// The first so many states have the shift in their diagonal. The others are algebraic.
  int shifted_rows = 0;

  int size() const { return static_cast<int>(order.size()); }
  int entries() const { return static_cast<int>(column.size()); }
  bool is_hub(int place) const { return order[place] >= states; }

  /// Empty if the factors would have more than `most_entries`. Rows beyond `size` are left out.
  static std::optional<SparsePattern> of(int size, std::vector<MatrixEntry> jacobian,
                                         std::int64_t most_entries);
};

}  // namespace covey
