#include "covey/detail/kernels/gpu/tile_sorter.hpp"

namespace covey::gpu {
namespace {

/// Under RangePolicy each tile has Bins of its own, which then take at most eight bytes a sample.
constexpr int smallest_warp_tile = 256;

struct SortTiles {
  MapSort map_sort;
  Timeline timeline;
  Launch launch;

  template <class ThreadGroup>
  KOKKOS_FUNCTION void operator()(const ThreadGroup& thread_group) const {
    map_sort.sort(thread_group, timeline, launch);
  }
};

}  // namespace

int tile_size(const Launcher& launcher, int samples, int largest) {
  const auto in_whole = [](int count, int unit) { return divide_up(Kokkos::max(count, 1), unit) * unit; };
  if (launcher.wish().chunk_size > 0) return in_whole(launcher.wish().chunk_size, warp_width);
  const int share = in_whole(divide_up(samples, multiprocessors(launcher.space())), warp_width);
  if (share <= largest) return share;
  // A multiprocessor has four schedulers, which should each get as many of a tile's groups.
  const int grain = 4 * warp_width;
  int best = Kokkos::max(largest / grain, 1) * grain;
  for (int tile = best - grain; 4 * tile >= 3 * largest; tile -= grain) {
    if (in_whole(share, tile) < in_whole(share, best)) best = tile;
  }
  return best;
}

void TileSorter::reserve(const Space& space, int size) {
  if (map_.extent_int(0) < size) map_ = allocate_plane<std::int32_t>(space, "covey::binning::map", size);
}

MapSort TileSorter::map_sort(const Launcher& launcher, Policy policy, int size) {
  reserve(launcher.space(), size);
  // A lone warp takes a tile's groups one after the other, so its tile is smaller than a team's.
  const int largest = on_cpu ? 1024 : Kokkos::max(4 * launcher.group_size(policy), 16 * warp_width);
  int tile = tile_size(launcher, size, largest);
  if (policy != Policy::team) {
    tile = Kokkos::max(tile, smallest_warp_tile);
    const int tiles = Kokkos::max(divide_up(size, tile), 1);
    if (bins_.extent_int(0) < tiles)
      bins_ = allocate_plane<Bins>(launcher.space(), "covey::binning::bins", tiles);
  }
  return {tile, map_.data(), bins_.data()};
}

Selection TileSorter::sort(Launcher& launcher, const Timeline& timeline, const Launch& launch) {
  const int count = launch.samples.count;
  const SortTiles body{map_sort(launcher, launch.policy, count), timeline, launch};
  launcher.launch(
      "covey::binning::sort", launch.policy,
      GroupKernel<SortTiles>{body, divide_up(count, body.map_sort.tile_size), MapSort::scratch_bytes});
  return {map_.data(), count};
}

}  // namespace covey::gpu
