#pragma once

#include "covey/kernels/stepwise/lanes.hpp"
#include "covey/steppers/step_control.hpp"
#include "covey/steppers/step_path.hpp"

namespace covey::stepwise {

/// Rejects those of the `accepted` steps that pass a hazard of the model, and aims the next attempts short of
/// it. passes/hazards.hpp says what a hazard is. Returns where the step stands. `spare` has a row for each
/// state.
template <class System, class Path, class T = typename System::T>
KOKKOS_FUNCTION MaskOf<T> keep_clear_of_hazards(const System& system,
                                                const StepControl<typename System::Real>& control,
                                                Lanes<System>& lanes, Path& path, const Step<T>& step,
                                                const MaskOf<T>& accepted, T* spare) {
  using Real = typename System::Real;
  // A step may pass anything that the clock cannot come closer to. At t = 0 that needs a floor.
  const T time = covey::max(covey::max(covey::abs(step.end_time), covey::abs(step.reached)), T(1e-20));
  const T resolution = T(256 * StepControl<Real>::epsilon) * time;
  for (int k = 0; k < system.own_states(); ++k) {
    // Unequal shares of the tolerance, so that a difference of two states moves too.
    const Real share = Real(k % 2 == 0 ? 1 : -1) * (1 + Real(k * 37 % 101) / 101);
    spare[k] = covey::fma(T(share), control.unit(covey::abs(path.end[k]), k), path.end[k]);
  }
  const T times[probe_count]{step.time_at(T(0.5)), step.end_time, step.end_time};
  T share;
  system.code().safe_share(step.from, times, {path.roughly_at(step, T(0.5)), path.end, spare}, &share);
  const T size = covey::abs(step.from.h);
  const MaskOf<T> is_refused = accepted && share < T(1) && size > T(2) * resolution;
  set_where(is_refused, lanes.size, covey::max(share * size, resolution));
  set_where(is_refused, lanes.ideal, -lanes.size);
  set_where(is_refused, lanes.rejected, lanes.rejected + T(1));
  return accepted && !is_refused;
}

}  // namespace covey::stepwise
