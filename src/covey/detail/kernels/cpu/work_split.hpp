#pragma once

#include <algorithm>
#include <concepts>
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
    take_chunks<false>(thread_group, 0, [&](Range chunk, Range /*next*/) {
      work(chunk);
      return true;
    });
  }

  /// The same, until the time slice ends. The launch that starts a run must still reach every sample, and
  /// gives the chunks that are left to `start_only`. A `work` with a second parameter is told the chunk that
  /// it will have next, which is empty where that is not known.
  template <class ThreadGroup, class Work, class Start>
  void for_each_chunk_in_time(const ThreadGroup& thread_group, const Launch& launch, Work work,
                              Start start_only) const {
    const TimeSlice slice = counters->slice;
    const auto first = static_cast<int>(std::uint64_t{slice.rotation} * chunks() >> 32U);
    bool is_first = true;
    constexpr bool looks_ahead = std::invocable<Work, Range, Range>;
    take_chunks<looks_ahead>(thread_group, first, [&](Range chunk, [[maybe_unused]] Range next) {
      const bool is_late =
          slice.deadline != 0 &&
          thread_group.max(counters->is_overdue(std::exchange(is_first, false)) ? 1 : 0) != 0;
      if constexpr (looks_ahead) {
        if (!is_late) work(chunk, next);
      } else {
        if (!is_late) work(chunk);
      }
      if (is_late && launch.starts) start_only(chunk);
      return !is_late || launch.starts;
    });
  }

  /// From chunk `first` round to the one before it, for as long as `take` returns true.
  template <bool LooksAhead, class ThreadGroup, class Take>
  void take_chunks(const ThreadGroup& thread_group, int first, Take take) const {
    const int count = chunks();
    const bool fetches = on_demand && count > thread_group.groups();
    const auto chunk_of = [&](int turn) {
      return entries.part(turn + first - (turn + first < count ? 0 : count), chunk_size);
    };
    const auto after = [&](int turn) {
      return thread_group.groups() + (fetches ? thread_group.claim(&counters->next) : turn);
    };
    for (int turn = thread_group.id(); turn < count;) {
      // Near the end a chunk is claimed only when the group is free, which keeps the groups in balance.
      const bool is_early = LooksAhead && turn + 4 * thread_group.groups() < count;
      const int next = is_early ? after(turn) : count;
      if (!take(chunk_of(turn), next < count ? chunk_of(next) : Range{0, 0})) return;
      turn = is_early ? next : after(turn);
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
