#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "covey/detail/kernels/cpu/work_split.hpp"
#include "covey/detail/methods/timeline.hpp"

namespace covey::cpu {

/// A thread group's counting sort of one tile by the steps left, longest first.
class TileSort {
 public:
  /// A tile's planes stay in the second-level cache, and this object fits a team's scratch memory.
  static constexpr int largest_tile = 4096;

  /// The spread of the steps that a tile's samples take in this launch.
  struct Extremes {
    int shortest = INT32_MAX;
    int longest = 0;
  };

  /// Sorts nothing if the extremes that it returns are equal.
  template <class ThreadGroup>
  Extremes sort(const ThreadGroup& thread_group, const Timeline& timeline, Range tile, int budget);

  /// Offsets into the tile.
  const std::uint16_t* order() const { return order_; }
  /// The steps that each sample takes in this launch, by its offset.
  std::int32_t* allowed_steps() { return allowed_steps_; }

 private:
  static constexpr int counters = 1024;

  struct Binning {
    int longest;
    unsigned shift;
  };

  Extremes find_allowed_steps(const Timeline timeline, int origin, Range own, int budget) {
    int shortest = INT32_MAX;
    int longest = 0;
    for (int k = own.begin; k < own.end; ++k) {
      const int allowed_steps = timeline.allowed_steps(origin + k, budget);
      allowed_steps_[k] = allowed_steps;
      shortest = std::min(shortest, allowed_steps);
      longest = std::max(longest, allowed_steps);
    }
    return {shortest, longest};
  }

  /// Takes the next number of each sample's bin; with `Places`, that is its slot in the order.
  template <bool Places>
  [[gnu::noinline]] void take_slots(Range own, Binning binning, std::uint32_t* row) {
    // In groups, with the loads first: one by one, each sample waits for the store of the last.
    constexpr int group = 8;
    int k = own.begin;
    for (; k + group <= own.end; k += group) take_group<Places, group>(k, binning, row);
    for (; k < own.end; ++k) take_group<Places, 1>(k, binning, row);
  }

  template <bool Places, int Size>
  [[gnu::always_inline]] void take_group(int first, Binning binning, std::uint32_t* row) {
    std::uint32_t numbers[Size];
    COVEY_UNROLL
    for (int j = 0; j < Size; ++j)
      numbers[j] = (binning.longest - allowed_steps_[first + j]) >> binning.shift;
    COVEY_UNROLL
    for (int j = 0; j < Size; ++j) numbers[j] = row[numbers[j]]++;
    if constexpr (Places) {
      COVEY_UNROLL
      for (int j = 0; j < Size; ++j) order_[numbers[j]] = static_cast<std::uint16_t>(first + j);
    }
  }

  /// Turns the counts into first slots: by bin, and within a bin by thread.
  template <class ThreadGroup>
  void scan(const ThreadGroup& thread_group, int bins) {
    const Range own = Range{0, bins}.share(thread_group);
    const int rows = thread_group.size();
    std::uint32_t total = 0;
    for (int row = 0; row < rows; ++row) {
      for (int bin = own.begin; bin < own.end; ++bin) total += counts_[row * bins + bin];
    }
    std::uint32_t slot = thread_group.prefix(static_cast<int>(total));
    for (int bin = own.begin; bin < own.end; ++bin) {
      for (int row = 0; row < rows; ++row) slot += std::exchange(counts_[row * bins + bin], slot);
    }
  }

  std::int32_t allowed_steps_[largest_tile];
  std::uint16_t order_[largest_tile];
  std::uint32_t counts_[counters];
};

template <class ThreadGroup>
TileSort::Extremes TileSort::sort(const ThreadGroup& thread_group, const Timeline& timeline, Range tile,
                                  int budget) {
  const Range own = Range{0, tile.size()}.share(thread_group);
  const Extremes own_extremes = find_allowed_steps(timeline, tile.begin, own, budget);
  const int longest = thread_group.max(own_extremes.longest);
  const int shortest = -thread_group.max(-own_extremes.shortest);
  if (shortest == longest) return {shortest, longest};

  // Bins are equally wide: what is lost within them is small beside the longest sample's own steps.
  const int most_bins = std::clamp(tile.size(), 2, counters / thread_group.size());
  unsigned shift = 0;
  while ((longest - shortest) >> shift >= most_bins) ++shift;
  const int bins = ((longest - shortest) >> shift) + 1;
  const Binning binning{longest, shift};

  // Each thread counts in a row of its own, so there are no atomics.
  std::uint32_t* row = counts_ + thread_group.rank() * bins;
  std::fill_n(row, bins, 0);
  take_slots<false>(own, binning, row);
  thread_group.barrier();
  scan(thread_group, bins);
  thread_group.barrier();
  take_slots<true>(own, binning, row);
  thread_group.barrier();
  return {shortest, longest};
}

/// Equal tiles, the same number for each thread group, and as large as they can be: a larger tile sorts
/// finer.
inline int tile_size(int samples, int groups, int lanes) {
  const int largest = TileSort::largest_tile / lanes * lanes;
  const int tiles = divide_up(divide_up(samples, largest), groups) * groups;
  return divide_up(divide_up(samples, tiles), lanes) * lanes;
}

/// The same for a launch, unless a size is wished for.
inline int tile_size(const Launcher& launcher, const Launch& launch, int lanes) {
  if (launcher.wish().chunk_size == 0)
    return tile_size(launch.samples.count, launcher.resident_groups(launch.policy), lanes);
  return std::min(chunk_size(launcher, launch, lanes, 1), TileSort::largest_tile / lanes * lanes);
}

// In shared_kernels.cpp.
extern template TileSort::Extremes TileSort::sort(const WarpGroup&, const Timeline&, Range, int);
extern template TileSort::Extremes TileSort::sort(const TeamGroup&, const Timeline&, Range, int);

}  // namespace covey::cpu
