#pragma once

#include <cstdint>
#include <vector>

#include "covey/ensemble/histogram.hpp"

namespace covey {

/// Counts of values in cells of one width. That width is the least power of two at which the values span no
/// more than `capacity` cells. Halving the resolution loses no count, so the order of the values cannot
/// matter.
struct EvenCounts {
  struct Cell {
    std::int64_t number;
    std::int64_t count;
  };

  std::int64_t capacity = 0;  ///< 0 until it holds any value
  int exponent = 0;           ///< of the width
  std::vector<Cell> cells;    ///< those that are not empty, in rising order

  /// Enough cells for so many bins to be even within a few percent.
  static std::int64_t capacity_for(int bins);
  static int exponent_for(double least, double greatest, std::int64_t capacity);

  /// The cell of a finite double, by its bits. Cell 0 starts at zero, and a value on an edge lies in the cell
  /// further from zero. The width must be no less than the value's last digit.
  static constexpr std::int64_t cell_of(std::uint64_t bits, int exponent) {
    const int biased = static_cast<int>(bits >> 52U & 0x7FFU);
    const std::uint64_t mantissa = (bits << 12U >> 12U) | (biased > 0 ? 1ULL << 52U : 0);
    const int shift = exponent + 1075 - (biased > 0 ? biased : 1);
    const auto cell = static_cast<std::int64_t>(mantissa >> (shift < 63 ? shift : 63));
    return bits > 1ULL << 63U ? ~cell : cell;
  }

  double start_of(std::int64_t cell) const;
  std::int64_t total() const;
  EvenCounts& operator+=(const EvenCounts& other);

  /// So many bins, with each inner edge on the nearest edge of a cell. There are fewer only if there are
  /// fewer doubles from `least` to `greatest`.
  Bins bins(int count, double least, double greatest) const;
};

}  // namespace covey
