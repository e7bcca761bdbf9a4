#pragma once

// A GPU thread group's counting sort of one tile by the steps left, longest first.

#include "covey/detail/kernels/launch/thread_group.hpp"
#include "covey/detail/methods/timeline.hpp"

namespace covey::gpu {

/// The working memory of one sort.
struct Bins {
  /// Sixteen bins an octave: the counts in a bin differ by 6% at most, whatever their scale.
  static constexpr int count = 512;

  int sizes[count];
  int next_group;  ///< of the sorted tile, for the first warp that is free

  KOKKOS_FUNCTION static int of(int steps) {
    // A float's exponent and first four bits are a logarithm.
    constexpr int bits_of_one = 127 << 4;
    return count - 1 - ((Kokkos::bit_cast<int>(static_cast<float>(steps) + 1) >> 19) - bits_of_one);
  }
};

/// Writes the tile's positions to `order[tile]`, by `steps_of(position)`. A thread asks only about the
/// positions that are its rank modulo the thread group's size, counted from the tile's start.
template <class ThreadGroup, class Index, class StepsOf>
KOKKOS_FUNCTION void sort_tile(const ThreadGroup& thread_group, Range tile, Bins& bins, Index* order,
                               StepsOf steps_of) {
  for (int bin = thread_group.rank(); bin < Bins::count; bin += thread_group.size()) bins.sizes[bin] = 0;
  if (thread_group.rank() == 0) bins.next_group = 0;
  thread_group.barrier();
  for (int i = tile.begin + thread_group.rank(); i < tile.end; i += thread_group.size())
    warp::count_off(&bins.sizes[Bins::of(steps_of(i))]);
  thread_group.barrier();

  const Range own = Range{0, Bins::count}.share(thread_group);
  int total = 0;
  for (int bin = own.begin; bin < own.end; ++bin) total += bins.sizes[bin];
  int slot = tile.begin + thread_group.prefix(total);
  for (int bin = own.begin; bin < own.end; ++bin) {
    const int size = bins.sizes[bin];
    bins.sizes[bin] = slot;
    slot += size;
  }
  thread_group.barrier();
  for (int i = tile.begin + thread_group.rank(); i < tile.end; i += thread_group.size())
    order[warp::count_off(&bins.sizes[Bins::of(steps_of(i))])] = static_cast<Index>(i);
  thread_group.barrier();
}

/// Calls `advance(entry)` on all threads of a warp, for each group of a sorted tile in turn. The last group
/// may have entries beyond the tile. The longest groups go first, so a team's warps finish together.
template <class ThreadGroup, class Advance>
KOKKOS_FORCEINLINE_FUNCTION void for_each_group(const ThreadGroup& thread_group, Range tile, Bins& bins,
                                                Advance advance) {
  const int lane = thread_group.rank() % warp_width;
  const int warps = thread_group.size() / warp_width;
  for (int group = thread_group.rank() / warp_width; group * warp_width < tile.size();) {
    advance(tile.begin + group * warp_width + lane);
    group = warps == 1 ? group + 1
                       : warps + warp::from_rank(lane == 0 ? warp::count_off(&bins.next_group) : 0, 0);
  }
}

/// Sorts a thread group's tile of the planes, which stay where they are, into an index map.
struct MapSort {
  int tile_size;
  std::int32_t* map;
  Bins* bins_of_tiles;  ///< for RangePolicy, which has no scratch memory

  static constexpr std::size_t scratch_bytes = sizeof(Bins) + alignof(Bins);

  template <class ThreadGroup>
  KOKKOS_FUNCTION Range tile(const ThreadGroup& thread_group, const Launch& launch) const {
    return Range{0, launch.samples.count}.part(thread_group.id(), tile_size);
  }

  /// If `launch` starts a run, samples are ordered by the steps that they ask for.
  template <class ThreadGroup>
  KOKKOS_FUNCTION Bins& sort(const ThreadGroup& thread_group, const Timeline& timeline,
                             const Launch& launch) const {
    Bins& bins = bins_of(thread_group);
    sort_tile(thread_group, tile(thread_group, launch), bins, map, [&](int i) {
      return launch.starts ? Kokkos::clamp(timeline.capped(timeline.request(i)), 0, launch.budget)
                           : timeline.allowed_steps(i, launch.budget);
    });
    return bins;
  }

 private:
  template <class ThreadGroup>
  KOKKOS_FUNCTION Bins& bins_of(const ThreadGroup& thread_group) const {
    if constexpr (ThreadGroup::has_scratch) {
      return thread_group.template scratch<Bins>();
    } else {
      return bins_of_tiles[thread_group.id()];
    }
  }
};

}  // namespace covey::gpu
