#pragma once

#include "covey/detail/ensemble/steady_states.hpp"
#include "covey/detail/kernels/stepwise/scales.hpp"
#include "covey/detail/methods/step_control.hpp"

namespace covey::stepwise {

/// How far a sample's states and tangents are from a copy of them, in units of a change that counts as none.
template <class Real>
struct SteadyDistance {
  int i, pass;
  const Address<Real>* carried;  ///< the states, and then their tangents
  int directions;
  const int* inputs;  ///< of the directions
  const Address<Real>* parameters;
  const Scales<Real>& scales;
  const StepControl<Real>& control;
  const std::uint8_t* roles;

  /// The states whose roles have a bit of `ignored` do not count.
  COVEY_CALLED_FUNCTION Real to(const Address<Real>* copy, bool is_periodic, unsigned ignored,
                                bool with_tangents) const {
    // Their errors are controlled less tightly than those of the states.
    constexpr Real slack_of_tangents = 10;
    const Real largest = largest_peak();
    Real worst = 0;
    for (int k = 0; k < scales.states; ++k) {
      if ((roles[k] & ignored) != 0) continue;
      const Real own = unit(k, is_periodic, largest);
      worst = Kokkos::max(worst, Kokkos::abs(carried[k].data[i] - copy[k].data[i]) / own);
      for (int d = 0; d < directions && with_tangents; ++d) {
        const int row = (1 + d) * scales.states + k;
        const Real tangent = carried[row].data[i];
        const Real allowed =
            slack_of_tangents * (share(is_periodic) * Kokkos::abs(tangent) + own / size_of_input(d));
        const Real change = Kokkos::abs(tangent - copy[row].data[i]) / allowed;
        // A tangent that is not finite must not keep the states from settling.
        worst = change > worst && change < Real(HUGE_VAL) ? change : worst;
      }
    }
    return worst;
  }

  /// Moves each state by so many units, up if it is 0 or more.
  COVEY_CALLED_FUNCTION void push(Real units, bool is_periodic) const {
    const Real largest = largest_peak();
    for (int k = 0; k < scales.states; ++k) {
      if ((roles[k] & may_be_pushed) == 0) continue;
      // Unequal shares keep the push off any plane of symmetry.
      const Real phase = Real(0.618034) * static_cast<Real>(k + 1);
      const Real move = units * (Real(0.5) + phase - Kokkos::floor(phase)) * unit(k, is_periodic, largest);
      carried[k].data[i] += carried[k].data[i] < 0 ? -move : move;
    }
  }

 private:
  /// A smaller share would gain little, since a state comes far closer while two looks confirm it. And the
  /// rounding of a conserved sum would then count as a drift.
  KOKKOS_FUNCTION Real share(bool is_periodic) const {
    constexpr Real least = std::is_same_v<Real, float> ? 1e-5 : 1e-6;
    const Real rtol = scales.exist() ? scales.passes[pass].rtol : control.rtol;
    return Kokkos::max(least, (is_periodic ? 30 : 4) * rtol);
  }

  KOKKOS_FUNCTION Real largest_peak() const {
    Real largest = 0;
    for (int k = 0; k < scales.states; ++k) {
      if ((roles[k] & may_be_pushed) != 0) largest = Kokkos::max(largest, scales.peaks[k].data[i]);
    }
    return largest;
  }

  /// A cycle's error follows its peak, at whatever phase it is looked at.
  KOKKOS_FUNCTION Real unit(int k, bool is_periodic, Real largest) const {
    const Real peak = scales.peaks[k].data[i];
    const Real size = is_periodic ? peak : Kokkos::abs(carried[k].data[i]);
    const Real atol = scales.exist() ? scales.passes[pass].share * peak : control.atol_of(k);
    const Real rounding = Kokkos::max(64 * StepControl<Real>::epsilon * largest, Real(1e-30));
    return share(is_periodic) * size + Kokkos::max(4 * atol, rounding);
  }

  KOKKOS_FUNCTION Real size_of_input(int direction) const {
    const int input = inputs[direction];
    const Real size = input < scales.states ? scales.peaks[input].data[i]
                                            : Kokkos::abs(parameters[input - scales.states].data[i]);
    return size > 0 && size < Real(HUGE_VAL) ? size : 1;
  }
};

}  // namespace covey::stepwise
