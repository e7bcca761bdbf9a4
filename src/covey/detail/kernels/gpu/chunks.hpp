#pragma once

#include "covey/detail/kernels/launch/launcher.hpp"

namespace covey::gpu {

/// The entries that each thread group of a GPU takes: the wished-for chunk in whole turns of the thread
/// group. Otherwise one turn, which balances best, or in a short launch several, since its time would go to
/// the thread groups' atomic counts.
inline int chunk_size(const Launcher& launcher, const Launch& launch) {
  constexpr int short_budget = 64;
  constexpr int most_turns = 4;
  const int thread_group = launcher.group_size(launch.policy);
  if (launcher.wish().chunk_size > 0)
    return divide_up(launcher.wish().chunk_size, thread_group) * thread_group;
  if (launch.budget > short_budget) return thread_group;
  return thread_group *
         Kokkos::clamp(divide_up(launch.samples.count, launcher.concurrency()), 1, int{most_turns});
}

/// A rehearsal has no samples, and still needs a thread group.
inline int groups_to_cover(const Launch& launch, int chunk_size) {
  return Kokkos::max(divide_up(launch.samples.count, chunk_size), 1);
}

}  // namespace covey::gpu
