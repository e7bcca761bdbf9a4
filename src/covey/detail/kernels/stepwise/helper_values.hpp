#pragma once

#include "covey/detail/kernels/stepwise/tolerances.hpp"

namespace covey::stepwise {

/// Evaluates the model's helpers, which may take roots and logarithms of its states.
///
/// A state that has decayed to nothing comes out on either side of 0. So where a helper is NaN, it is taken
/// again with such traces on the positive side. A state that is clearly negative still gives NaN.
template <class System>
class HelperValues {
 public:
  using T = typename System::T;

  KOKKOS_FUNCTION HelperValues(const System& system, Tolerances<System>& tolerances, bool is_adaptive,
                               Arena<T>& arena)
      : system_(system),
        tolerances_(tolerances),
        is_adaptive_(is_adaptive),
        mirrored_(arena, rows() > 0 ? system.states() : 0),
        second_try_(arena, rows()) {}

  KOKKOS_FORCEINLINE_FUNCTION void evaluate(const T& t, const T* y, const T* constants, T* out) {
    if (rows() == 0) return;
    call<Function::helpers>(system_, t, y, constants, out);
    if (is_adaptive_ && covey::any_of(!all_finite(out, system_.features().helpers)))
      mend(t, y, constants, out);
  }

 private:
  /// An interpolant can be so many absolute tolerances off.
  static constexpr int largest_trace = 30;

  KOKKOS_FORCEINLINE_FUNCTION int rows() const {
    return system_.features().helper_rows(system_.directions());
  }

  COVEY_CALLED_FUNCTION void mend(const T& t, const T* y, const T* constants, T* out) {
    for (int k = 0; k < system_.states(); ++k) mirrored_[k] = y[k];
    for (int k = 0; k < system_.own_states(); ++k)
      set_where(-y[k] <= T(int{largest_trace}) * tolerances_.atols()[k], mirrored_[k], covey::abs(y[k]));
    call<Function::helpers>(system_, t, mirrored_, constants, second_try_);
    const int helpers = system_.features().helpers;
    // The values come first among the rows, and are changed last.
    for (int k = rows() - 1; k >= 0; --k)
      set_where(is_nan(out[k % Kokkos::max(helpers, 1)]), out[k], second_try_[k]);
  }

  const System& system_;
  Tolerances<System>& tolerances_;
  bool is_adaptive_;
  Rows<T, (System::known_helper_rows != 0 ? System::known_states : 0)> mirrored_;
  Rows<T, System::known_helper_rows> second_try_;
};

}  // namespace covey::stepwise
