#pragma once

// The `plain` variant: the loop that a Kokkos user would write first. A work item takes one sample to its
// end, with no packs, no sorting and no word with its neighbours. Every speed-up is measured against it.

#include "covey/detail/kernels/launch/launcher.hpp"
#include "covey/detail/kernels/problem.hpp"

namespace covey::plain {

/// RK4 on sample i.
template <class P>
struct FixedSteps {
  using Real = typename P::Real;

  P problem;

  /// Returns whether it took a step.
  KOKKOS_FUNCTION bool operator()(int i, bool starts, int budget) const {
    if (starts) problem.start(i);
    auto y = P::template read<Real>(problem.states, i);
    auto constants = problem.prepare(P::template read<Real>(problem.parameters, i));
    const int allowed_steps = problem.timeline.allowed_steps(i, budget);
    // A segment is a run of equal steps. Most samples are one; a shorter last step onto t_end is another.
    for (int left = allowed_steps; left > 0;) {
      const Segment segment = problem.timeline.segment(i, left);
      const Real h = static_cast<Real>(segment.h);
      problem.fit(h, constants);
      for (int j = 0; j < segment.steps; ++j)
        y = problem.step(Real(segment.base), Real(segment.offset + j), h, y, constants);
      Tally unused;
      const bool runs_on = problem.template commit<Real>(i, segment.steps, y, unused);
      left = runs_on ? left - segment.steps : 0;
    }
    return allowed_steps > 0;
  }
};

/// Calls `advance(i)` for every sample, as the functor of either policy.
template <class Advance>
struct EachSample {
  Advance advance;
  int samples;
  LaunchShape shape;

  KOKKOS_FUNCTION void operator()(int i) const { advance(i); }

  /// A team takes a chunk, a thread takes `vector_length` samples of it at a time, and a lane takes one.
  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<Space>::member_type& team) const {
    const Range chunk = Range{0, samples}.part(team.league_rank(), shape.chunk_size);
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, divide_up(chunk.size(), shape.vector_length)),
                         [&](int k) {
                           const Range own = chunk.part(k, shape.vector_length);
                           Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, own.begin, own.end),
                                                [&](int i) { advance(i); });
                         });
  }
};

template <class Schedule, class Advance>
void launch(const Launcher& launcher, Policy policy, const EachSample<Advance>& kernel) {
  static const std::string label = "covey::kernels::plain";
  const LaunchShape& shape = kernel.shape;
  if (policy == Policy::team) {
    using Teams = Kokkos::TeamPolicy<Space, Kokkos::Schedule<Schedule>>;
    const int league = Kokkos::max(divide_up(kernel.samples, shape.chunk_size), 1);
    Kokkos::parallel_for(label, launcher.checked_teams<Teams>(league, kernel).set_chunk_size(1), kernel);
  } else {
    Kokkos::RangePolicy<Space, Kokkos::Schedule<Schedule>, int> samples(launcher.space(), 0, kernel.samples);
    Kokkos::parallel_for(label, samples.set_chunk_size(Kokkos::max(shape.chunk_size, 1)), kernel);
  }
  check_launches(label);
}

}  // namespace covey::plain
