#pragma once

// The three CPU kernels. Each launches one thread group for each that the hardware holds, and deals the batch
// out in chunks.

#include "covey/detail/kernels/cpu/lane_pool.hpp"
#include "covey/detail/kernels/cpu/lockstep.hpp"
#include "covey/detail/kernels/cpu/short_tile_kernel.hpp"
#include "covey/detail/kernels/cpu/work_split.hpp"

namespace covey::cpu {

/// What a launch does with a chunk for which it has no time.
template <class P, class ThreadGroup>
auto start_only(const P& problem, const ThreadGroup& thread_group, Tally& tally) {
  return [&](Range chunk) { tally.ended += start_samples(problem, chunk.share(thread_group)); };
}

template <class P>
struct Advance {
  P problem;
  Launch launch;
  WorkSplit split;

  template <class ThreadGroup>
  void operator()(const ThreadGroup& thread_group) const {
    if (launch.guarded && split.counters->all_ended(thread_group, launch.samples.count)) return;
    Tally tally;
    Lockstep<P> lockstep(problem, launch, tally);
    const auto advance = [&](Range chunk) {
      const Range own = chunk.share(thread_group, Bank<P>::lanes);
      if (launch.samples.map != nullptr) {
        lockstep.advance(own, launch.samples.map);
      } else {
        if (launch.starts) tally.ended += start_samples(problem, own);
        lockstep.advance(own);
      }
    };
    split.for_each_chunk_in_time(thread_group, launch, advance, start_only(problem, thread_group, tally));
    split.counters->add(thread_group, tally);
  }
};

template <class P>
struct Persistent {
  P problem;
  Launch launch;
  WorkSplit split;

  template <class ThreadGroup>
  void operator()(const ThreadGroup& thread_group) const {
    Tally tally;
    LanePool<P> pool(problem, launch.budget, tally);
    const auto feed = [&](Range chunk) {
      const Range own = chunk.share(thread_group, Bank<P>::lanes);
      if (launch.starts) tally.ended += start_samples(problem, own);
      pool.feed(own);
    };
    split.for_each_chunk_in_time(thread_group, launch, feed, start_only(problem, thread_group, tally));
    pool.drain();
    split.counters->add(thread_group, tally);
  }
};

/// Unless it is inlined, GCC takes this for a function without any effect, and drops the call.
template <class Value>
COVEY_PACK_INLINE void prefetch_values(const Value* values, int count) {
  constexpr int per_line = 64 / sizeof(Value);
  for (int k = 0; k < count; k += per_line) __builtin_prefetch(values + k, 0, 2);
}

/// Asks for a bank's worth of each plane from sample `first` on, to arrive while other samples take steps.
template <class P>
COVEY_PACK_INLINE void prefetch(const P& problem, int first) {
  // With more planes, two tiles would not fit the second-level cache.
  constexpr int most_planes = 8;
  if (problem.state_count + problem.parameter_count > most_planes) return;
  constexpr int lanes = Bank<P>::lanes;
  for (int k = 0; k < problem.state_count; ++k) prefetch_values(problem.states[k] + first, lanes);
  for (int k = 0; k < problem.parameter_count; ++k) prefetch_values(problem.parameters[k] + first, lanes);
  prefetch_values(problem.timeline.requested + first, lanes);
  prefetch_values(problem.timeline.taken + first, lanes);
  prefetch_values(problem.timeline.status + first, lanes);
}

template <class P>
struct Binned {
  P problem;
  Launch launch;
  WorkSplit split;

  template <class ThreadGroup>
  void operator()(const ThreadGroup& thread_group) const {
    if constexpr (ThreadGroup::has_scratch) {
      run(thread_group, thread_group.template scratch<TileSort>());
    } else {
      TileSort sort;
      run(thread_group, sort);
    }
  }

  template <class ThreadGroup>
  void run(const ThreadGroup& thread_group, TileSort& sort) const {
    constexpr int lanes = Bank<P>::lanes;
    Tally tally;
    Lockstep<P> lockstep(problem, launch, tally);
    const auto sort_and_advance = [&](Range tile, Range next_tile) {
      if (launch.starts) tally.ended += start_samples(problem, tile.share(thread_group));
      const auto [shortest, longest] = sort.sort(thread_group, problem.timeline, tile, launch.budget);
      // The threads take banks in turn, so that each gets long ones and short ones.
      const Range entries{0, tile.size()};
      const auto for_each_bank = [&](auto advance) {
        for (int bank = thread_group.rank(); bank * lanes < tile.size(); bank += thread_group.size()) {
          if ((bank + 1) * lanes <= next_tile.size()) prefetch(problem, next_tile.begin + bank * lanes);
          advance(entries.part(bank, lanes));
        }
      };
      if (shortest == longest) {
        lockstep.advance(tile.share(thread_group, lanes));
      } else if (ShortTileKernel<P>::suits(problem, longest)) {
        ShortTileKernel<P> short_kernel(problem, sort, tile, tally);
        for_each_bank([&](Range bank) { short_kernel.advance(bank, lockstep); });
        thread_group.barrier();
        short_kernel.settle(entries.share(thread_group));
      } else {
        for_each_bank([&](Range bank) { lockstep.advance(bank, sort.order(), tile.begin); });
      }
      thread_group.barrier();
    };
    split.for_each_chunk_in_time(thread_group, launch, sort_and_advance,
                                 start_only(problem, thread_group, tally));
    split.counters->add(thread_group, tally);
  }
};

}  // namespace covey::cpu
