#pragma once

// A thread group is the threads that share a piece of work: a warp under RangePolicy (on a CPU, one thread),
// and a team under TeamPolicy. A kernel is written once against these members. All threads of a thread group
// must make the same calls.

#include <cstdint>

#include "covey/detail/kernels/kernels.hpp"
#include "covey/detail/kernels/launch/warp.hpp"

namespace covey {

KOKKOS_FORCEINLINE_FUNCTION void operator+=(Tally& sum, const Tally& more) {
  sum = {sum.ended + more.ended, sum.useful_steps + more.useful_steps,
         sum.executed_steps + more.executed_steps};
}

}  // namespace covey

template <>
struct Kokkos::reduction_identity<covey::Tally> {
  KOKKOS_FORCEINLINE_FUNCTION static covey::Tally sum() { return {}; }
};

namespace covey {

class WarpGroup {
 public:
  static constexpr bool has_scratch = false;

  KOKKOS_FUNCTION WarpGroup(int thread, int groups) : thread_(thread), groups_(groups) {}

  KOKKOS_FUNCTION int id() const { return thread_ / warp_width; }
  KOKKOS_FUNCTION int groups() const { return groups_; }
  KOKKOS_FUNCTION int rank() const { return thread_ % warp_width; }
  KOKKOS_FUNCTION static int size() { return warp_width; }
  KOKKOS_FUNCTION static void barrier() { warp::barrier(); }
  KOKKOS_FUNCTION static int max(int value) { return warp::max(value); }
  KOKKOS_FUNCTION static std::int64_t sum(std::int64_t value) { return warp::sum(value); }

  KOKKOS_FUNCTION static Tally sum(const Tally& own) {
    return {sum(own.ended), sum(own.useful_steps), sum(own.executed_steps)};
  }

  /// Has one thread of the thread group do the work.
  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION void once(Work work) const {
    if (rank() == 0) work();
  }

  /// Calls `work(lane, tally)` for each vector lane of this thread, and sums the tallies. Lanes are numbered
  /// through the whole thread group.
  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION Tally tally_lanes(int /*vector_length*/, Work work) const {
    Tally tally;
    work(rank(), tally);
    return tally;
  }

  /// The sum of `amount` over the lower ranks.
  KOKKOS_FUNCTION int prefix(int amount) const {
    int through_own = amount;
    for (int distance = 1; distance < warp_width; distance *= 2) {
      const int lower = warp::from_rank(through_own, Kokkos::max(rank() - distance, 0));
      if (rank() >= distance) through_own += lower;
    }
    return through_own - amount;
  }

  /// Takes `amount` numbers from a shared counter, with one fetch for the thread group; returns the first.
  KOKKOS_FUNCTION int take(int* counter, int amount) const {
    const int before = prefix(amount);
    int first = 0;
    if (rank() == warp_width - 1 && before + amount > 0)
      first = Kokkos::atomic_fetch_add(counter, before + amount);
    return warp::from_rank(first, warp_width - 1) + before;
  }

  /// Takes one number from a shared counter for the whole thread group.
  KOKKOS_FUNCTION int claim(int* counter) const {
    return warp::from_rank(rank() == 0 ? Kokkos::atomic_fetch_add(counter, 1) : 0, 0);
  }

 private:
  int thread_;
  int groups_;
};

#if !defined(COVEY_SIMULATED_GPU) && !defined(KOKKOS_ENABLE_SYCL)

class TeamGroup {
 public:
  using Member = Kokkos::TeamPolicy<Space>::member_type;
  static constexpr bool has_scratch = true;

  KOKKOS_FUNCTION explicit TeamGroup(const Member& team) : team_(team) {}

  KOKKOS_FUNCTION int id() const { return team_.league_rank(); }
  KOKKOS_FUNCTION int groups() const { return team_.league_size(); }
  KOKKOS_FUNCTION int rank() const { return team_.team_rank(); }
  KOKKOS_FUNCTION int size() const { return team_.team_size(); }
  KOKKOS_FUNCTION void barrier() const { team_.team_barrier(); }

  KOKKOS_FUNCTION int max(int value) const {
    team_.team_reduce(Kokkos::Max<int>(value));
    return value;
  }

  /// Adds up the threads' counts or tallies.
  template <class T>
  KOKKOS_FUNCTION T sum(T value) const {
    team_.team_reduce(Kokkos::Sum<T>(value));
    return value;
  }

  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION void once(Work work) const {
    Kokkos::single(Kokkos::PerTeam(team_), work);
  }

  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION Tally tally_lanes(int vector_length, Work work) const {
    Tally tally;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team_, vector_length),
        [&](int lane, Tally& own) { work(rank() * vector_length + lane, own); }, tally);
    return tally;
  }

  KOKKOS_FUNCTION int prefix(int amount) const { return team_.team_scan(amount); }
  KOKKOS_FUNCTION int take(int* counter, int amount) const { return team_.team_scan(amount, counter); }

  KOKKOS_FUNCTION int claim(int* counter) const {
    int number = 0;
    Kokkos::single(
        Kokkos::PerTeam(team_), [&](int& shared) { shared = Kokkos::atomic_fetch_add(counter, 1); }, number);
    return number;
  }

  /// The team's scratch memory, as the launch asked for it. Call one of these, once.
  KOKKOS_FUNCTION void* scratch(std::size_t bytes) const {
    void* memory = team_.team_scratch(0).get_shmem_aligned(bytes, alignof(double));
#ifdef __CUDA_ARCH__
    // Or the compiler would use the slower instructions that reach any memory.
    __builtin_assume(__isShared(memory));
#endif
    return memory;
  }

  template <class T>
  KOKKOS_FUNCTION T& scratch() const {
    return *static_cast<T*>(team_.team_scratch(0).get_shmem_aligned(sizeof(T), alignof(T)));
  }

 private:
  const Member& team_;
};

#endif

/// Positions `begin..end`.
struct Range {
  int begin;
  int end;

  KOKKOS_FUNCTION int size() const { return end - begin; }

  /// Part `index` of this range cut into parts of `length`; empty beyond the end.
  KOKKOS_FUNCTION Range part(int index, int length) const {
    const std::int64_t from = begin + std::int64_t{index} * length;
    return {static_cast<int>(Kokkos::min<std::int64_t>(from, end)),
            static_cast<int>(Kokkos::min<std::int64_t>(from + length, end))};
  }

  /// The calling thread's share of it, in whole multiples of `grain`.
  template <class ThreadGroup>
  KOKKOS_FUNCTION Range share(const ThreadGroup& thread_group, int grain = 1) const {
    return part(thread_group.rank(), divide_up(size(), thread_group.size() * grain) * grain);
  }
};

}  // namespace covey

#if defined(COVEY_SIMULATED_GPU)
#include "simulated_gpu/team.hpp"
#elif defined(KOKKOS_ENABLE_SYCL)
#include "covey/detail/kernels/launch/sycl_team.hpp"
#endif
