#pragma once

// The arrays of a simulation, whose layout is the caller's choice.

#include <array>
#include <cstdint>

#include "covey/detail/base/text.hpp"

namespace covey {

/// Up to three axes of cells, and then one of states or parameters. A mask has only those of the cells.
struct CellArray {
  static constexpr int most_axes = 4;

  void* data = nullptr;
  int value_bytes = 0;
  int rank = 0;  ///< 0 where there is no array
  std::array<std::int64_t, most_axes> extents{};
  std::array<std::int64_t, most_axes> strides{};  ///< in values
};

/// Where each cell's values lie in such an array. Cells are numbered with the last of their axes fastest.
struct CellPlaces {
  void* data = nullptr;
  int value_bytes = 0;
  int rows = 1, columns = 0;  ///< the extents of the last two axes of cells; 0 columns for a single axis
  std::int64_t plane_stride = 0, row_stride = 0, cell_stride = 0, value_stride = 0;

  constexpr std::int64_t offset_of(int cell) const {
    if (columns == 0) return cell * cell_stride;
    const int row = cell / columns;
    return row / rows * plane_stride + row % rows * row_stride + cell % columns * cell_stride;
  }
};

struct CellArrays {
  CellPlaces states, parameters, mask;
};

/// What an Integrator was made for.
struct CellCounts {
  std::int64_t cells;
  const Names& states;
  const Names& parameters;
  int value_bytes;
};

/// Throws InputError, with the extents or strides, unless the arrays fit the counts and each other.
CellArrays places_of(const CellArray& u, const CellArray& p, const CellArray& mask, const CellCounts& counts);

/// The cells of an array of states. Throws InputError on a bad rank or extent.
std::int64_t cell_count(const CellArray& u);

}  // namespace covey
