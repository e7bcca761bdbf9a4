#pragma once

#include "flame/problem.hpp"

namespace covey::flame {

/// The sides of a block are numbered low x, high x, low y, high y.
inline constexpr int side_count = 4;
constexpr int opposite(int side) { return side ^ 1; }

/// The rectangle of the periodic grid that one rank owns.
struct Block {
  Pair first, cells;
  std::array<int, side_count> neighbours;  ///< their ranks

  std::int64_t cell_count() const { return std::int64_t{cells[0]} * cells[1]; }
};

/// Throws InputError if the grid is too small to give each rank a cell.
Block block_of(Pair cells, int ranks, int rank);

}  // namespace covey::flame
