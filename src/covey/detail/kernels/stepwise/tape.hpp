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
    /// A condition has a root, and 1 says that it was located. Roots open an instant, in falling order.
    root,
    firing,  ///< of an event: its position, and 1 where it has its root's shift
    flip,    ///< of a switch by itself: 1, or -1 where it is taken back. The modes are those after it
    /// The switches settle, which ends an instant. The details name the root whose shift that has, and the
    /// root of a stop. They are -1 for none.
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
