#pragma once

#include <limits>

#include "covey/steppers/system.hpp"

namespace covey {

/// Steps of any explicit tableau, which is read at run time. The caller puts the derivative at the start in
/// `first_slope`, and after `step` the one at the end in `last_slope`.
template <class System>
class ExplicitStepper {
 public:
  using T = typename System::T;
  using Tableau = ExplicitTableau<typename System::Real>;

  KOKKOS_FUNCTION ExplicitStepper(const System& system, const Tableau& tableau, Arena<T>& arena)
      : system_(system),
        tableau_(tableau),
        slopes_(arena, (tableau.stages + 1) * system.states()),
        scratch_(arena, system.states()) {}

  KOKKOS_FUNCTION T* first_slope() { return slope(0); }
  KOKKOS_FUNCTION T* last_slope() { return slope(tableau_.stages); }

  KOKKOS_FUNCTION void step(const StepStart<T>& from, T* out) {
    system_.code().explicit_step(tableau_, from, static_cast<T*>(slopes_), out);
  }

  /// The estimate of the last step's error in each state, up to its sign.
  KOKKOS_FUNCTION const T* error(const StepStart<T>& from, T* out) {
    combine(tableau_.error, from.h, out);
    if (tableau_.quadrature_error.terms == 0) return out;
    // The second estimate costs steps, so it serves only a model that uses time, or a state in which the
    // first sees nothing but rounding.
    const T rounding = T(64 * epsilon) * covey::abs(from.h);
    const auto is_blind = [&](int k) {
      return covey::abs(out[k]) <= rounding * (covey::abs(first_slope()[k]) + covey::abs(last_slope()[k]));
    };
    MaskOf<T> some_are_blind = is_blind(0);
    for (int k = 1; k < system_.own_states(); ++k) some_are_blind = some_are_blind || is_blind(k);
    if (!system_.uses_time() && !covey::any_of(some_are_blind)) return out;
    combine(tableau_.quadrature_error, from.h, scratch_);
    for (int k = 0; k < system_.own_states(); ++k) {
      const T both = covey::abs(out[k]) + covey::abs(scratch_[k]);
      out[k] = system_.uses_time() ? both : covey::select(is_blind(k), both, out[k]);
    }
    return out;
  }

  /// The state a share `theta` of the way through the last step.
  KOKKOS_FUNCTION void interpolate(const StepStart<T>& from, const T& theta, T* out) {
    if (tableau_.dense_slopes == 0) return step({from.t, from.h * theta, from.y, from.constants}, out);
    const int states = system_.states();
    for (int k = 0; k < states; ++k) out[k] = T(0);
    for (int j = 0; j < tableau_.dense_slopes; ++j) {
      T weight(0);
      for (int power = Tableau::degree; power > 0; --power)
        weight = (weight + T(tableau_.dense[j][power - 1])) * theta;
      for (int k = 0; k < states; ++k) out[k] = covey::fma(weight, slope(j)[k], out[k]);
    }
    for (int k = 0; k < states; ++k) out[k] = covey::fma(from.h, out[k], from.y[k]);
  }

 private:
  static constexpr auto epsilon = std::numeric_limits<typename System::Real>::epsilon();
  using Row = Combination<typename System::Real>;

  KOKKOS_FORCEINLINE_FUNCTION T* slope(int stage) { return slopes_ + stage * system_.states(); }

  KOKKOS_FORCEINLINE_FUNCTION void combine(const Row& row, const T& h, T* out) {
    system_.code().combine(row, static_cast<T*>(slopes_), h, out);
  }

  const System& system_;
  const Tableau& tableau_;
  Rows<T, (most_stages + 1) * System::known_states> slopes_;
  Rows<T, System::known_states> scratch_;
};

}  // namespace covey
