#pragma once

#include "covey/kernels/launcher.hpp"

namespace covey::threaded {

/// The entries that each crew of a GPU takes: the wished-for chunk in whole turns of the crew, or one turn.
inline int chunk_size(const Launcher& launcher, Policy policy) {
  const int crew = launcher.crew_size(policy);
  return divide_up(Kokkos::max(launcher.wish().chunk_size, 1), crew) * crew;
}

/// A rehearsal has no samples, and still needs a crew.
inline int crews_to_cover(const Launch& launch, int chunk_size) {
  return Kokkos::max(divide_up(launch.samples.count, chunk_size), 1);
}

}  // namespace covey::threaded
