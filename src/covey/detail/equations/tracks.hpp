#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace covey::equations {

/// The start or the end of a dose, which comes some delay after its row.
struct Firing {
  double time;
  double delay;
};

/// An event fires in the order of its list. Where the delays differ by row and depend on the sample, no one
/// order suits all samples, so the firings are dealt out to this many events.
inline constexpr std::size_t most_tracks = 4;

/// For each track, the positions of its firings in their order. They must be in the order of their times.
///
/// With one track the delays are taken as exact. With more they are taken as known but for a common factor,
/// and each firing goes where the largest factor would keep the order.
std::vector<std::vector<std::size_t>> deal_out(std::span<const Firing> firings, std::size_t tracks);

}  // namespace covey::equations
