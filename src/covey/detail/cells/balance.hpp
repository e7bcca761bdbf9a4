#pragma once

// Which cells move between which ranks. Every rank works this out alone, from the loads of all.

#include <cstdint>
#include <span>
#include <vector>

namespace covey {

/// A rank either sends on all its routes or receives on all. They are in the order of the peers, so messages
/// that block cannot wait in a circle.
struct Route {
  int peer;
  bool sends;
  std::int64_t load;  ///< that should move
  int most_cells;     ///< for which the receiver has room
  int cells = 0;      ///< that have moved
};

/// A cell's share of a load, from the steps that it attempted in the last call. Getting it into a lane and
/// out again costs about half a step.
constexpr std::int32_t weight_of_cell(std::int32_t attempts) {
  constexpr std::int32_t most = 1 << 29;
  return 2 * (attempts < most ? attempts : most) + 1;
}

/// Sets this rank's routes. Each rank has `room` for so many cells of others.
void find_routes(std::span<const std::int64_t> loads, int rank, int room, std::vector<Route>& routes);

/// Picks cells for a sender's routes, the costliest first, and lists them in `picked`, route by route. A
/// weight of 0 marks a cell that stays. `picked` is as long as `weights`.
void pick_cells(std::span<const std::int32_t> weights, std::span<Route> routes,
                std::span<std::int32_t> picked);

}  // namespace covey
