#pragma once

#include "covey/kernels/launcher.hpp"

namespace covey::threaded {

/// The entries that each crew of a GPU takes: the wished-for chunk in whole turns of the crew. Otherwise one
/// turn, which balances best, or in a short launch several, since its time would go to the crews' atomic
/// counts.
inline int chunk_size(const Launcher& launcher, const Launch& launch) {
  constexpr int short_budget = 64;
  constexpr int most_turns = 4;
  const int crew = launcher.crew_size(launch.policy);
  if (launcher.wish().chunk_size > 0) return divide_up(launcher.wish().chunk_size, crew) * crew;
  if (launch.budget > short_budget) return crew;
  return crew * Kokkos::clamp(divide_up(launch.samples.count, launcher.concurrency()), 1, int{most_turns});
}

/// A rehearsal has no samples, and still needs a crew.
inline int crews_to_cover(const Launch& launch, int chunk_size) {
  return Kokkos::max(divide_up(launch.samples.count, chunk_size), 1);
}

}  // namespace covey::threaded
