#pragma once

// The flame's setting, which docs/benchmark/flame.md describes. Host-only files include this too, so it takes
// single headers of the library in place of covey.hpp, which needs Kokkos.

#include <algorithm>
#include <array>
#include <cstdint>

#include "covey/detail/loops/options.hpp"
#include "covey/detail/methods/solver.hpp"

namespace covey::flame {

inline constexpr double cell_width = 50e-6;       // m
inline constexpr double time_step = 1e-6;         // s
inline constexpr double diffusivity = 2e-4;       // m^2/s, of every species and of heat
inline constexpr double gas_pressure = 101325;    // Pa
inline constexpr double cold_temperature = 300;   // K
inline constexpr double disc_temperature = 2000;  // K

/// On a shorter side the disc could hold no cell.
inline constexpr int shortest_side = 8;

/// The temperature, and the mass fractions of hydrogen.hpp.
inline constexpr int state_count = 11;

/// A count or an index along x and y.
using Pair = std::array<int, 2>;

struct Problem {
  Pair cells{128, 128};
  int steps = 100;
  Rodas4 method{.rtol = 1e-5, .atol = 1e-12};
  LoopOptions loop = {};
  bool balance = true;  ///< whether costly cells move to idle ranks

  std::int64_t cell_count() const { return std::int64_t{cells[0]} * cells[1]; }
  double cell_steps() const { return static_cast<double>(cell_count()) * steps; }

  /// The cell across from this one, through the disc's centre. That is the middle of the first quadrant.
  Pair mirror_of(Pair cell) const {
    for (const int axis : {0, 1}) cell[axis] = (cells[axis] / 2 - 1 - cell[axis] + cells[axis]) % cells[axis];
    return cell;
  }

  /// The disc's radius is an eighth of the shorter side. Lengths are in eighths of a cell, and so are whole.
  bool starts_hot(Pair cell) const {
    const std::int64_t x = 4 * (2 * cell[0] + 1 - cells[0] / 2);
    const std::int64_t y = 4 * (2 * cell[1] + 1 - cells[1] / 2);
    const std::int64_t radius = std::min(cells[0], cells[1]);
    return x * x + y * y <= radius * radius;
  }
};

}  // namespace covey::flame
