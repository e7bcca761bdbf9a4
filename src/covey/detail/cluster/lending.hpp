#pragma once

// How much of a batch is worth lending, and which of its samples go.

#include <cstdint>
#include <span>
#include <vector>

namespace covey {

/// A busy rank reads its messages this often. An idle one so waits about as long for work.
inline constexpr double seconds_between_messages = 0.01;

/// What a batch has done between two looks.
struct Pace {
  double seconds;
  std::int64_t ended;    ///< in that time
  std::int64_t running;  ///< after it
};

/// How many ranks the running samples could keep busy, with `lanes` of them at a time on each. It is 1 if
/// they would end sooner than they could be moved.
int useful_ranks(const Pace& pace, std::int64_t lanes, std::int64_t sample_bytes);

/// Up to `count` equal parts of `running`, each no larger than the rest, and together at most `most`. Each
/// has short runs from all over the list, and so gets the same mix of costs.
std::vector<std::vector<std::int32_t>> deal_parcels(std::span<const std::int32_t> running, int count,
                                                    std::int64_t most);

}  // namespace covey
