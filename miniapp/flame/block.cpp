#include "flame/block.hpp"

#include <fmt/format.h>

#include <optional>

#include "covey/detail/base/error.hpp"

namespace covey::flame {
namespace {

/// The number of blocks along each axis that gives the shortest halos.
Pair blocks_for(Pair cells, int ranks) {
  const auto halo_length = [&](Pair blocks) {
    return std::int64_t{cells[0]} * blocks[1] + std::int64_t{cells[1]} * blocks[0];
  };
  std::optional<Pair> best;
  for (int along_x = std::min(ranks, cells[0]); along_x >= 1; --along_x) {
    const Pair blocks{along_x, ranks / along_x};
    if (ranks % along_x != 0 || blocks[1] > cells[1]) continue;
    if (!best || halo_length(blocks) < halo_length(*best)) best = blocks;
  }
  if (best) return *best;
  throw InputError(
      fmt::format("grid.cells = [{}, {}]: that cannot be cut into equal rows of {} blocks, one for each "
                  "rank; give more cells, or another number of ranks",
                  cells[0], cells[1], ranks));
}

}  // namespace

Block block_of(Pair cells, int ranks, int rank) {
  const Pair blocks = blocks_for(cells, ranks);
  const Pair place{rank / blocks[1], rank % blocks[1]};
  Block block{};
  for (const int axis : {0, 1}) {
    const auto start_of = [&](std::int64_t k) { return static_cast<int>(k * cells[axis] / blocks[axis]); };
    block.first[axis] = start_of(place[axis]);
    block.cells[axis] = start_of(place[axis] + 1) - block.first[axis];
    for (const int is_high : {0, 1}) {
      Pair beside = place;
      beside[axis] = (place[axis] + blocks[axis] + 2 * is_high - 1) % blocks[axis];
      block.neighbours[2 * axis + is_high] = beside[0] * blocks[1] + beside[1];
    }
  }
  return block;
}

}  // namespace covey::flame
