#pragma once

#include <algorithm>
#include <utility>

#include "covey/detail/kernels/launch/launcher.hpp"

namespace covey::cpu {

/// How a launch's entries reach its thread groups. A thread group's first chunk is the one with its own
/// number.
struct WorkSplit {
  Range entries;
  int chunk_size;
  /// From the shared counter, which balances long launches. Otherwise in rotation, so that over many
  /// short launches a sample stays in one core's cache.
  bool on_demand;
  Counters* counters;

  int chunks() const { return divide_up(entries.size(), chunk_size); }
  int groups(const Launcher& launcher, Policy policy) const {
    return std::clamp(chunks(), 1, launcher.resident_groups(policy));
  }

  template <class ThreadGroup, class Work>
  void for_each_chunk(const ThreadGroup& thread_group, Work work) const {
    take_chunks(thread_group, 0, [&](Range chunk) {
      work(chunk);
      return true;
    });
  }

  /// The same, until the time slice ends. The launch that starts a run must still reach every sample, and
  /// gives the chunks that are left to `start_only`.
  template <class ThreadGroup, class Work, class Start>
  void for_each_chunk_in_time(const ThreadGroup& thread_group, const Launch& launch, Work work,
                              Start start_only) const {
    const TimeSlice slice = counters->slice;
    const auto first = static_cast<int>(std::uint64_t{slice.rotation} * chunks() >> 32U);
    bool is_first = true;
    take_chunks(thread_group, first, [&](Range chunk) {
      const bool is_late =
          slice.deadline != 0 &&
          thread_group.max(counters->is_overdue(std::exchange(is_first, false)) ? 1 : 0) != 0;
      if (!is_late) work(chunk);
      if (is_late && launch.starts) start_only(chunk);
      return !is_late || launch.starts;
    });
  }

  /// From chunk `first` round to the one before it, for as long as `take` returns true.
  template <class ThreadGroup, class Take>
  void take_chunks(const ThreadGroup& thread_group, int first, Take take) const {
    const int count = chunks();
    const bool fetches = on_demand && count > thread_group.groups();
    for (int turn = thread_group.id(); turn < count;) {
      if (!take(entries.part(turn + first - (turn + first < count ? 0 : count), chunk_size))) return;
      turn = thread_group.groups() + (fetches ? thread_group.claim(&counters->next) : turn);
    }
  }
};

/// The wished-for chunk in whole banks. Otherwise small enough for every thread to get several chunks, and at
/// most `most_banks` for each thread.
inline int chunk_size(const Launcher& launcher, const Launch& launch, int lanes, int most_banks) {
  if (launcher.wish().chunk_size > 0) return divide_up(launcher.wish().chunk_size, lanes) * lanes;
  constexpr int chunks_per_thread = 16;
  const int banks = launch.samples.count / (lanes * launcher.concurrency() * chunks_per_thread);
  return std::clamp(banks, 1, most_banks) * lanes * launcher.group_size(launch.policy);
}

/// The deal of the next launch, by the wished-for schedule if there is one.
inline WorkSplit split_for(Launcher& launcher, const Launch& launch, int chunk_size, bool usually_on_demand) {
  const LoopSchedule wish = launcher.wish().schedule;
  // Nothing rewinds the shared counter between the guarded launches of a graph.
  const bool on_demand = !launch.guarded && (wish == LoopSchedule::automatic ? usually_on_demand
                                                                             : wish == LoopSchedule::dynamic);
  if (on_demand) launcher.rewind();
  launcher.note_shape(launch, 0, chunk_size, on_demand ? LoopSchedule::dynamic : LoopSchedule::static_);
  return {{0, launch.samples.count}, chunk_size, on_demand, launcher.counters()};
}

}  // namespace covey::cpu
