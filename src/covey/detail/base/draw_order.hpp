#pragma once

#include <cstdint>

namespace covey {

/// Which samples have the same random numbers. Samples go through the subjects fastest, then through the
/// points of the grid, and then on to the next draw.
struct DrawOrder {
  std::int64_t subjects = 1;
  std::int64_t sharing_points = 1;  ///< all the grid's points if they share their draws, and else 1

  /// The index that keys a sample's random numbers.
  constexpr std::int64_t index_of(std::int64_t sample) const {
    return sharing_points == 1 ? sample : sample / subjects / sharing_points * subjects + sample % subjects;
  }
};

}  // namespace covey
