#pragma once

#include "covey/detail/kernels/stepwise/wiener.hpp"
#include "covey/detail/methods/step_path.hpp"

namespace covey::stepwise {

/// So many rows with noise, and none without it.
template <class System>
constexpr int known_with_noise(int rows) {
  return System::known_processes > 0 ? rows : System::known_processes;
}

/// Steps of an increment method. While the StepInputs are set, the model's right sides are the mean
/// derivatives of the whole step.
template <class System>
class Increments {
 public:
  using T = typename System::T;

  KOKKOS_FUNCTION Increments(const System& system, const Rules& rules, Lanes<System>& lanes)
      : wiener(system, rules, lanes), system_(system), lanes_(lanes) {}

  KOKKOS_FORCEINLINE_FUNCTION bool exist() const { return system_.features().step_inputs > 0; }
  KOKKOS_FORCEINLINE_FUNCTION int processes() const { return system_.features().processes; }
  KOKKOS_FORCEINLINE_FUNCTION bool has_noise() const { return processes() > 0; }
  KOKKOS_FORCEINLINE_FUNCTION int normals_each() const {
    return system_.features().normals() > processes() ? 2 : 1;
  }

  KOKKOS_FORCEINLINE_FUNCTION T& input(int row) { return static_cast<T*>(lanes_.constants)[row]; }
  KOKKOS_FORCEINLINE_FUNCTION T& normal(int process, int which = 0) {
    return input(first_normal_input + process * normals_each() + which);
  }

  KOKKOS_FUNCTION void set_length(const T& h) {
    input(length_input) = h;
    input(per_root_input) = covey::select(h != T(0), T(1) / covey::sqrt(covey::abs(h)), T(0));
  }

  KOKKOS_FORCEINLINE_FUNCTION void clear() {
    for (int k = 0; k < system_.features().step_inputs; ++k) input(k) = T(0);
  }

  KOKKOS_FUNCTION void advance(const StepStart<T>& from, T* end) {
    call<Function::derivative>(system_, from.t, from.y, from.constants, end);
    for (int k = 0; k < system_.states(); ++k) end[k] = covey::fma(from.h, end[k], from.y[k]);
  }

  /// Takes a step that has no noise, in place of StepPath::take.
  template <class Path>
  KOKKOS_FUNCTION void take(Path& path, const Step<T>& step) {
    set_length(step.from.h);
    advance(step.from, path.end);
    clear();
    path.close(step);
  }

  /// The variance in this step of what has these diffusion factors.
  KOKKOS_FUNCTION T variance_of(const T* diffusion) const {
    T variance(0);
    for (int p = 0; p < processes(); ++p) variance = covey::fma(diffusion[p], diffusion[p], variance);
    return variance;
  }

  Wiener<System> wiener;

 private:
  const System& system_;
  Lanes<System>& lanes_;
};

}  // namespace covey::stepwise
