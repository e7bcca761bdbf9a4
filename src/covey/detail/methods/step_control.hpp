#pragma once

#include <cmath>
#include <limits>

#include "covey/detail/methods/tableaux.hpp"
#include "covey/detail/simd/rows.hpp"

namespace covey {

/// x^exponent to within 1%, for x in [1e-30, 1e30] and an exponent in [-1, 1]. A float's bits are nearly its
/// logarithm, and a parabola takes up the rest. Unlike libm's pow it vectorises, with the same bits in every
/// lane.
KOKKOS_FORCEINLINE_FUNCTION float rough_power(float x, float exponent) {
  constexpr int one = 127 << 23;
  constexpr float unit = 1 << 23;
  const auto bulge = [](int bits) {
    const float fraction = static_cast<float>(bits & 0x7FFFFF) * (1 / unit);
    return 0.344F * unit * fraction * (1 - fraction);
  };
  const int bits = Kokkos::bit_cast<int>(x);
  const int logarithm = one + static_cast<int>(exponent * (static_cast<float>(bits - one) + bulge(bits)));
  return Kokkos::bit_cast<float>(logarithm - static_cast<int>(bulge(logarithm)));
}

/// The tolerances, and how they set each sample's step size.
template <class Real>
struct StepControl {
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  static constexpr Real tiny = std::numeric_limits<Real>::min();
  static constexpr Real safety = Real(0.85);

  Real rtol, atol;
  Real first_size;  ///< 0 to have one picked
  Real max_size;
  float root;  ///< 1 over the power of the step size in the error
  Real most_growth;
  Real most_credible_ratio;
  Real tangent_lead;
  const Real* atols = nullptr;  ///< by state, in the device's memory; null if all have `atol`
  bool is_continued;            ///< see Layout

  explicit StepControl(const Solver& solver, const Real* atol_by_state = nullptr, bool continues = false)
      : rtol(static_cast<Real>(solver.rtol)),
        atol(std::max(static_cast<Real>(solver.atol), tiny)),
        first_size(static_cast<Real>(solver.dt)),
        max_size(static_cast<Real>(std::min<double>(solver.max_dt, std::numeric_limits<Real>::max()))),
        root(1 / static_cast<float>(solver.scheme == Scheme::taylor ? solver.taylor_order() + 1
                                                                    : error_power(solver.scheme))),
        most_growth(static_cast<Real>(facts_of(solver.scheme).most_growth)),
        most_credible_ratio(rough_power(100, root)),
        tangent_lead(static_cast<Real>(facts_of(solver.scheme).tangent_lead)),
        atols(atol_by_state),
        is_continued(continues) {}

  KOKKOS_FORCEINLINE_FUNCTION Real atol_of(int state) const { return atols != nullptr ? atols[state] : atol; }

  /// The factor on a step's size that would have brought its squared error to 1. NaN counts as a huge error.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T ratio(const T& squared_error) const {
    return power(squared_error, -root / 2);
  }

  /// rough_power of any number.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T power(const T& base, float exponent) {
    const T bounded = covey::max(covey::min(T(1e30), base), T(1e-30));
    return covey::each_lane([=](Real x) { return Real(rough_power(static_cast<float>(x), exponent)); },
                            bounded);
  }

  /// The size of the next attempt, after one of size `taken`.
  ///
  /// `ideal` is the size that would have just met the tolerance at the last accepted step: 0 before the
  /// first, and negated after a rejection. Where it shrinks from step to step, as towards a periapsis, the
  /// trend is carried on (Gustafsson's controller). Otherwise every other attempt there would be rejected.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T next_size(const T& taken, const T& squared_error, const MaskOf<T>& accepted,
                                          T& ideal) const {
    const T change = ratio(squared_error);
    const T trend = covey::min(T(1), taken * change / covey::abs(ideal));
    const T factor = T(safety) * change * covey::select(accepted, trend, T(1));
    const T most = covey::select(accepted, covey::select(ideal < T(0), T(1), T(most_growth)), T(safety));
    // A very small error says little about the ideal size.
    ideal = covey::select(accepted, taken * covey::min(change, T(most_credible_ratio)), -covey::abs(ideal));
    return covey::min(taken * covey::min(covey::max(factor, T(0.2)), most), T(max_size));
  }

  /// Whether a step is too small for the clock to tell it from a slightly smaller one.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static MaskOf<T> underflows(const T& size, const T& elapsed) {
    return size <= covey::fma(T(8 * epsilon), covey::abs(elapsed), T(Real{tiny}));
  }
};

}  // namespace covey
