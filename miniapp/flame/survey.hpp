#pragma once

// What the whole grid holds at the end. No figure here depends on how the ranks share the grid.

#include "flame/simulation.hpp"

namespace covey::flame {

inline constexpr std::array<std::string_view, state_count> state_names{"T",   "H2",  "H",    "O",  "O2", "OH",
                                                                       "H2O", "HO2", "H2O2", "AR", "N2"};

struct Survey {
  std::uint64_t checksum = 0;
  /// The checksum of the grid's mirror image, which is the same if the flame is symmetric to the bit.
  std::uint64_t mirrored_checksum = 0;
  /// The cells with a temperature or a mass fraction that no gas has. The figures below leave them out.
  std::int64_t unphysical_cells = 0;
  double element_drift = 0;  ///< of the worst cell
  CellState means{}, maxima{};
};

/// Collective.
Survey survey_of(const Problem& problem, const Solution& own, const Ranks& ranks);

/// The largest temperature and cost within square tiles of cells, with y moving fastest.
struct Picture {
  int cells_across_tile;
  Pair tiles;
  std::vector<double> temperatures, costs;
};

/// Collective.
Picture picture_of(const Problem& problem, const Solution& own, const Ranks& ranks);

}  // namespace covey::flame
