#pragma once

#include <cstdint>
#include <vector>

namespace covey::stepwise {

/// All that has happened to a bank over some steps, for kernels/reverse/adjoint_sweep.hpp to go back through.
template <class T>
struct Tape {
  /// Each with its `number`, and the meaning of its details.
  enum class Kind : std::uint8_t {
    step,  ///< its length, the share that was kept, and the lanes' origin and elapsed time at its start
    /// Of a condition: 1 where it was located. Those of one instant come first, in falling order.
    root,
    firing,  ///< of an event: its position, and 1 where it has its root's shift
    flip,    ///< of a switch by itself: 1, or -1 where it is taken back. The modes are those after it
    /// Of the switches, which ends an instant: the number of the root whose shift it has, and that of a
    /// stop's. They are -1 for none.
    settling
  };

  /// An entry's rows: these, the modes, the states before it, and for a step its interpolant, or for a flip
  /// the modes before it.
  enum Row : std::uint8_t { where_row, time_row, first_detail_row, head_rows = first_detail_row + 4 };

  struct Entry {
    Kind kind;
    int number;
    std::size_t first_row;
  };

  std::vector<Entry> entries;
  std::vector<T> rows;

  void append(const T* more, int count) { rows.insert(rows.end(), more, more + count); }

  void clear() {
    entries.clear();
    rows.clear();
  }
};

}  // namespace covey::stepwise
