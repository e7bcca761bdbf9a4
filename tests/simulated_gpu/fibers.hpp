#pragma once

// A GPU's threads as fibers. One runs until it needs the others, and a meeting to which not all come aborts
// the program, where a GPU would hang or give garbage. A warp runs as far ahead of the next as it can, so a
// missing barrier shows too.

#include <cstdint>
#include <functional>
#include <vector>

namespace covey {

/// 32, or what COVEY_SIMULATED_WARP says.
extern const int warp_width;

namespace simulated {

enum class Scope : std::uint8_t { warp, team };
enum class Purpose : std::uint8_t { shuffle, max, sum, scan, barrier };

/// What all who came to a meeting brought, by rank.
struct Minutes {
  std::vector<std::int64_t> values;
  std::vector<std::int64_t> sums_before;  ///< with the total at the end
  std::int64_t largest = 0;
};

/// Waits for the rest of the calling thread's warp or team. The answer holds until its next meeting there.
const Minutes& meet(Scope scope, Purpose purpose, std::int64_t value);

/// Runs `thread(rank)` for the ranks of one block, which are whole warps.
void run_block(int threads, const std::function<void(int)>& thread);

}  // namespace simulated
}  // namespace covey
