#pragma once

#include <cstdint>
#include <vector>

#include "covey/detail/statistics/histogram.hpp"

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
    // All in 64 bits and without a branch, so that a loop over it is vectorised.
    const auto biased = static_cast<std::int64_t>(bits << 1U >> 53U);
    const std::uint64_t mantissa = (bits << 12U >> 12U) | (biased > 0 ? 1ULL << 52U : 0);
    const std::int64_t shift = std::int64_t{exponent + 1075} - (biased > 0 ? biased : 1);
    const std::uint64_t cell = mantissa >> static_cast<std::uint64_t>(shift < 63 ? shift : 63);
    const std::uint64_t flip = mantissa != 0 ? 0 - (bits >> 63U) : 0;
    return static_cast<std::int64_t>(cell ^ flip);
  }

  double start_of(std::int64_t cell) const;
  std::int64_t total() const;
  EvenCounts& operator+=(const EvenCounts& other);

  /// So many bins, with each inner edge on the nearest edge of a cell. There are fewer only if there are
  /// fewer doubles from `least` to `greatest`.
  Bins bins(int count, double least, double greatest) const;
};

}  // namespace covey
