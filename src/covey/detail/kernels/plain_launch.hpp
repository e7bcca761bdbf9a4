#pragma once

// What surrounds the plain loop: its shape, a CPU's time slices, and the counts that other kernels keep as
// they go.

#include <functional>

#include "covey/detail/kernels/plain.hpp"

namespace covey::plain {

/// The wished-for shape with its defaults, which are those of Kokkos where it has one.
LaunchShape shape_of(const Launcher& launcher, const Launch& launch);

/// Adds the counts in the planes to the launcher's, or takes them away if `sign` is -1. Done before and after
/// a launch, that leaves what the launch did.
void recount(Launcher& launcher, const Timeline& timeline, const std::int32_t* rejected, int samples,
             int sign);

#ifdef COVEY_ON_CPU

/// `advance(i, starts, budget)` returns whether it attempted a step. On a CPU the loop is compiled once,
/// since four policies for each model would add half to the time that typed equations take to compile.
void for_each_sample(Launcher& launcher, const Launch& launch,
                     const std::function<bool(int, bool, int)>& advance);

#else

template <class Advance>
struct WithinLaunch {
  Advance advance;
  bool starts;
  int budget;

  KOKKOS_FUNCTION void operator()(int i) const { advance(i, starts, budget); }
};

template <class Advance>
void for_each_sample(Launcher& launcher, const Launch& launch, const Advance& advance) {
  const EachSample<WithinLaunch<Advance>> kernel{
      {advance, launch.starts, launch.budget}, launch.samples.count, shape_of(launcher, launch)};
  plain::launch<Kokkos::Static>(launcher, launch.policy, kernel);
}

#endif

}  // namespace covey::plain
