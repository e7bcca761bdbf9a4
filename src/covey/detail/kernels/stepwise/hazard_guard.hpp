#pragma once

#include "covey/detail/kernels/stepwise/tolerances.hpp"
#include "covey/detail/methods/step_path.hpp"

namespace covey::stepwise {

/// Moves each state by about its tolerance. The shares are unequal, so that a difference of two moves too.
template <class System, class T>
KOKKOS_FORCEINLINE_FUNCTION void nudge(const System& system, Tolerances<System>& tolerances, const T* y,
                                       T* out) {
  using Real = typename System::Real;
  for (int k = 0; k < system.own_states(); ++k) {
    const Real share = Real(k % 2 == 0 ? 1 : -1) * (1 + Real(k * 37 % 101) / 101);
    out[k] = covey::fma(T(share), tolerances.unit(covey::abs(y[k]), k), y[k]);
  }
}

/// Rejects those of the `accepted` steps that pass a hazard of the model, and aims the next attempts short of
/// it. passes/hazards.hpp says what a hazard is. Returns where the step stands. `spare` has a row for each
/// state.
template <class System, class Path, class T = typename System::T>
KOKKOS_FUNCTION MaskOf<T> keep_clear_of_hazards(const System& system, Tolerances<System>& tolerances,
                                                Lanes<System>& lanes, Path& path, const Step<T>& step,
                                                const MaskOf<T>& accepted, T* spare) {
  using Real = typename System::Real;
  // A step may pass anything that the clock cannot come closer to. At t = 0 that needs a floor.
  const T time = covey::max(covey::max(covey::abs(step.end_time), covey::abs(step.reached)), T(1e-20));
  const T resolution = T(256 * StepControl<Real>::epsilon) * time;
  nudge(system, tolerances, static_cast<const T*>(path.end), spare);
  const T times[probe_count]{step.time_at(T(0.5)), step.end_time, step.end_time};
  T share;
  call<Function::safe_share>(system, step.from.t, step.from.y, step.from.constants, times,
                             path.roughly_at(step, T(0.5)), path.end, spare, share);
  const T size = covey::abs(step.from.h);
  const MaskOf<T> is_shortest = size <= T(2) * resolution;
  const MaskOf<T> is_refused = accepted && (share < T(0) || (share < T(1) && !is_shortest));
  lanes.end(is_refused && is_shortest, Status::non_finite);
  set_where(is_refused, lanes.size, covey::max(covey::abs(share) * size, resolution));
  set_where(is_refused, lanes.ideal, -lanes.size);
  set_where(is_refused, lanes.rejected, lanes.rejected + T(1));
  return accepted && !is_refused;
}

}  // namespace covey::stepwise
