#pragma once

#include "covey/detail/kernels/kernels.hpp"
#include "covey/detail/methods/timeline.hpp"

namespace covey::reverse {

/// The steps of the samples in a sweep's lanes. The step onto t_end has a size of its own, and is not among
/// the whole ones.
template <int Lanes>
struct SweepClocks {
  int positions[Lanes];
  int whole[Lanes];
  bool ends_short[Lanes];
  int shortest = 0;
  int longest = 0;

  KOKKOS_FORCEINLINE_FUNCTION static int index_of(int step) { return step & (Timeline::block - 1); }

  KOKKOS_FUNCTION void read(const Timeline& timeline, const int* samples) {
    shortest = INT32_MAX;
    longest = 0;
    for (int lane = 0; lane < Lanes; ++lane) {
      const int i = positions[lane] = samples[lane];
      const int steps = timeline.allowed_steps(i, INT32_MAX);
      ends_short[lane] = timeline.t_end != nullptr && steps > 0 && steps == timeline.requested[i];
      whole[lane] = steps - (ends_short[lane] ? 1 : 0);
      shortest = Kokkos::min(shortest, whole[lane]);
      longest = Kokkos::max(longest, whole[lane]);
    }
  }

  /// The base time of the Segment which holds this step.
  KOKKOS_FORCEINLINE_FUNCTION double base(const Timeline& timeline, int lane, int step) const {
    const int i = positions[lane];
    return Kokkos::fma(double(step - index_of(step)), timeline.signed_step(i), timeline.start_time(i));
  }

  KOKKOS_FORCEINLINE_FUNCTION double last_start(const Timeline& timeline, int lane) const {
    return timeline.start_time(positions[lane]) + whole[lane] * timeline.signed_step(positions[lane]);
  }

  KOKKOS_FORCEINLINE_FUNCTION double last_length(const Timeline& timeline, int lane) const {
    const int i = positions[lane];
    return Kokkos::fma(-double(whole[lane]), timeline.signed_step(i),
                       timeline.t_end[i] - timeline.start_time(i));
  }

  /// Ends a lane's sample. `probe` is NaN if its final state is not finite, and so is the result if it has
  /// failed in any way.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Real settle(const Timeline& timeline, int lane, Real probe,
                                          Tally& tally) const {
    const int i = positions[lane];
    ++tally.ended;
    if (timeline.status[i] == Status::non_finite) return NAN;
    if (timeline.status[i] != Status::running) return probe;
    const bool is_sound = probe == 0;
    timeline.taken[i] = is_sound ? timeline.capped(timeline.requested[i]) : 0;
    timeline.status[i] =
        is_sound ? timeline.status_at(timeline.taken[i], timeline.requested[i]) : Status::non_finite;
    tally.useful_steps += timeline.taken[i];
    return probe;
  }
};

}  // namespace covey::reverse
