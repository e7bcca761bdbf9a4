#pragma once

#include "covey/detail/ensemble/layout.hpp"

namespace covey {

inline constexpr std::int64_t default_batch_size = std::int64_t{1} << 22;

/// Consecutive samples that the ranks take at one time. They are dealt out in stripes, like cards, so that
/// each rank gets the same mix however the cost varies with the index.
struct Round {
  Batch samples;
  int ranks = 1;
  std::int64_t stripe = 1;

  /// The first of the samples that are `left`: about `batch_size` for each rank. Throws InputError on a
  /// size beyond the limits.
  static Round next(const Batch& left, int ranks, std::int64_t batch_size);

  Batch share(int rank) const;
  int owner_of(std::int64_t index) const {
    return static_cast<int>((index - samples.first) / stripe % ranks);
  }
};

}  // namespace covey
