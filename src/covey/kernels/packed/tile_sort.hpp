#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "covey/kernels/crew.hpp"
#include "covey/steppers/timeline.hpp"

namespace covey::packed {

/// A crew's counting sort of one tile by the steps left, longest first.
class TileSort {
 public:
  /// A tile's planes stay in the second-level cache, and this object fits a team's scratch memory.
  static constexpr int largest_tile = 4096;

  /// Returns false, and sorts nothing, if all samples have the same number of steps left.
  template <class Crew>
  bool sort(const Crew& crew, const Timeline& timeline, Range tile, int budget) {
    const Range own = Range{0, tile.size()}.share(crew);
    const Extremes own_extremes = extremes(timeline, tile.begin, own, budget);
    const int longest = crew.max(own_extremes.longest);
    const int shortest = -crew.max(-own_extremes.shortest);
    if (shortest == longest) return false;

    // Bins are equally wide: what is lost within them is small beside the longest sample's own steps.
    const int most_bins = std::clamp(tile.size(), 2, std::min(cells / crew.size(), cells / 2));
    int shift = 0;
    while ((longest - shortest) >> shift >= most_bins) ++shift;
    const int bins = ((longest - shortest) >> shift) + 1;
    set_keys(timeline, tile.begin, own, budget, longest, shift);

    // Each thread counts in a row of its own, so there are no atomics.
    std::uint16_t* row = counts_ + crew.rank() * bins;
    std::fill_n(row, bins, 0);
    for (int k = own.begin; k < own.end; ++k) ++row[keys_[k]];
    crew.barrier();
    scan(crew, bins);
    crew.barrier();
    for (int k = own.begin; k < own.end; ++k) order_[row[keys_[k]]++] = static_cast<std::uint16_t>(k);
    crew.barrier();
    return true;
  }

  /// Offsets into the tile.
  const std::uint16_t* order() const { return order_; }

 private:
  static constexpr int cells = 2048;

  struct Extremes {
    int shortest = INT32_MAX;
    int longest = 0;
  };

  static Extremes extremes(const Timeline timeline, int origin, Range own, int budget) {
    int shortest = INT32_MAX;
    int longest = 0;
    for (int i = origin + own.begin; i < origin + own.end; ++i) {
      const int room = timeline.room(i, budget);
      shortest = std::min(shortest, room);
      longest = std::max(longest, room);
    }
    return {shortest, longest};
  }

  void set_keys(const Timeline timeline, int origin, Range own, int budget, int longest, int shift) {
    for (int k = own.begin; k < own.end; ++k) {
      keys_[k] = static_cast<std::uint16_t>((longest - timeline.room(origin + k, budget)) >> shift);
    }
  }

  /// Turns the counts into first slots: by bin, and within a bin by thread.
  template <class Crew>
  void scan(const Crew& crew, int bins) {
    const Range own = Range{0, bins}.share(crew);
    const int rows = crew.size();
    int total = 0;
    for (int row = 0; row < rows; ++row) {
      for (int bin = own.begin; bin < own.end; ++bin) total += counts_[row * bins + bin];
    }
    int slot = crew.prefix(total);
    for (int bin = own.begin; bin < own.end; ++bin) {
      for (int row = 0; row < rows; ++row) {
        slot += std::exchange(counts_[row * bins + bin], static_cast<std::uint16_t>(slot));
      }
    }
  }

  std::uint16_t keys_[largest_tile];
  std::uint16_t order_[largest_tile];
  std::uint16_t counts_[cells];
};

}  // namespace covey::packed
