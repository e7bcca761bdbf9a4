#pragma once

#include <algorithm>

#include "covey/kernels/launcher.hpp"

namespace covey::packed {

/// How a launch's entries reach its crews. A crew's first chunk is the one with its own number.
struct Deal {
  Range entries;
  int chunk_size;
  /// From the shared counter, which balances long launches. Otherwise in rotation, so that over many
  /// short launches a sample stays in one core's cache.
  bool on_demand;
  Counters* counters;

  int chunks() const { return divide_up(entries.size(), chunk_size); }
  int crews(const Launcher& launcher, Policy policy) const {
    return std::clamp(chunks(), 1, launcher.resident_crews(policy));
  }

  template <class Crew, class Work>
  void for_each_chunk(const Crew& crew, Work work) const {
    const int last = chunks();
    const bool fetches = on_demand && last > crew.crews();
    for (int chunk = crew.id(); chunk < last;) {
      work(entries.part(chunk, chunk_size));
      chunk = crew.crews() + (fetches ? crew.claim(&counters->next) : chunk);
    }
  }
};

/// Small enough for every thread to get several chunks, and at most `most_banks` for each thread.
inline int chunk_size(const Launcher& launcher, const Launch& launch, int lanes, int most_banks) {
  constexpr int chunks_per_thread = 16;
  const int banks = launch.samples.count / (lanes * launcher.concurrency() * chunks_per_thread);
  return std::clamp(banks, 1, most_banks) * lanes * launcher.crew_size(launch.policy);
}

}  // namespace covey::packed
