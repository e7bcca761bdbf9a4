#pragma once

// What an Integrator and advance_cell have in common: the step size that a cell keeps, and its second try.

#include <Kokkos_Core.hpp>
#include <cfloat>

#include "covey/detail/base/error.hpp"
#include "covey/detail/ensemble/layout.hpp"

namespace covey {

/// A cell's step size and its count of stiffness, as one number for a restart file. The count lies in the
/// last bits of the size, which no step needs.
struct KeptStep {
  double size = 0;  ///< 0 to have one picked
  int stiffness = 0;

  /// Any number will do, since a caller may give guesses. One that is no size becomes 0.
  template <class Real>
  KOKKOS_FUNCTION static KeptStep of(double kept, Real largest) {
    constexpr double least = std::is_same_v<Real, float> ? FLT_MIN : DBL_MIN;
    if (!(kept >= least && kept <= DBL_MAX)) return {};
    const auto bits = Kokkos::bit_cast<std::int64_t>(kept);
    return {Kokkos::min<double>(Kokkos::bit_cast<double>(bits & ~last_bits), largest),
            static_cast<int>(((bits + most_negative) & last_bits) - most_negative)};
  }

  KOKKOS_FUNCTION double packed() const {
    if (!(size >= DBL_MIN && size <= DBL_MAX)) return 0;
    return Kokkos::bit_cast<double>((Kokkos::bit_cast<std::int64_t>(size) & ~last_bits) |
                                    (stiffness & last_bits));
  }

  // SwitchingStepper counts from -32 to below 384.
  static constexpr std::int64_t last_bits = 511;
  static constexpr std::int64_t most_negative = 32;
};

/// The settings of a failed cell's second try. Most failures start with a trace that an error has made
/// negative, so atol shrinks most.
template <class Real, class Method>
Method more_careful(Method method) {
  const Solver solver = method;
  if (!solver.is_adaptive()) {
    method.dt /= 4;
  } else if constexpr (requires { method.rtol; }) {
    constexpr double least_rtol = 100 * std::numeric_limits<Real>::epsilon();
    // Another rtol would be another order of the series, with code of its own.
    if (solver.scheme != Scheme::taylor)
      method.rtol = std::max(method.rtol / 100, std::min(method.rtol, least_rtol));
    const double factor = solver.scheme == Scheme::taylor && method.rtol == 0 ? 1 : 1e-4;
    method.atol *= factor;
    if constexpr (requires { method.atol_by_state; }) {
      for (double& atol : method.atol_by_state) atol *= factor;
    }
    method.dt = 0;
  }
  return method;
}

/// Where a call's own clock starts or ends. A caller's t + dt may miss its next t by a rounding error, and a
/// root at just that time would be lost or found twice. So a model with roots runs a little late.
template <class Real>
KOKKOS_FUNCTION double clock_of_call(double time, double dt, bool has_roots) {
  constexpr double lateness = 16 * static_cast<double>(std::numeric_limits<Real>::epsilon());
  return has_roots ? time + Kokkos::copysign(lateness * time, dt) : time;
}

/// Throws InputError for a run whose parts would not add up over many short calls.
inline void check_for_cells(const Layout& layout) {
  if (!layout.processes.empty())
    throw InputError("cells cannot be advanced with noise; run each span as an ensemble, with its own t0");
  for (const EventColumns& event : layout.events) {
    if (!event.is_scheduled) continue;
    throw InputError("cells cannot be advanced with the scheduled event " + in_quotes(event.name) +
                     ", which would fire twice where two calls meet; apply it between the calls");
  }
  if (layout.steady.exist())
    throw InputError("cells cannot be advanced with a steady state as a stop or a start");
  if (!layout.times.empty() || !layout.sensitivities.empty())
    throw InputError(
        "cells cannot be advanced with saved times or sensitivities; only their states come back");
}

}  // namespace covey
