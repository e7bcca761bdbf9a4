#pragma once

#include "covey/kernels/stepwise/wiener.hpp"
#include "covey/steppers/crossing.hpp"
#include "covey/steppers/step_path.hpp"

namespace covey::stepwise {

/// Steps of an increment method. While the StepInputs are set, the model's right sides are the mean slopes of
/// the whole step.
template <class System>
class Increments {
 public:
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION Increments(const System& system, const Rules& rules, Lanes<System>& lanes, Arena<T>& arena)
      : wiener(system, rules, lanes),
        system_(system),
        rules_(rules),
        lanes_(lanes),
        at_end_(arena, has_noise() ? conditions() : 0),
        loadings_(arena, conditions() * processes()) {}

  KOKKOS_FORCEINLINE_FUNCTION bool exist() const { return system_.features().step_inputs > 0; }
  KOKKOS_FORCEINLINE_FUNCTION bool has_noise() const { return processes() > 0; }

  KOKKOS_FUNCTION void set_length(const T& h) {
    input(length_input) = h;
    input(per_root_input) = covey::select(h != T(0), T(1) / covey::sqrt(covey::abs(h)), T(0));
  }

  KOKKOS_FORCEINLINE_FUNCTION void clear() {
    for (int k = 0; k < system_.features().step_inputs; ++k) input(k) = T(0);
  }

  /// In place of StepPath::take.
  template <class Path>
  KOKKOS_FUNCTION void take(Path& path, const Step<T>& step, const Mask& active) {
    set_length(step.from.h);
    if (has_noise()) wiener.draw_step(0, lanes_.pieces, &input(first_normal_input));
    advance(step, path.end);
    if (has_noise() && conditions() > 0 && mirror_those_that_touch(step, path.end, active))
      advance(step, path.end);
    clear();
    if (has_noise()) return path.close_straight(step);
    path.close(step);
  }

  Wiener<System> wiener;

 private:
  KOKKOS_FORCEINLINE_FUNCTION int processes() const { return system_.features().processes; }
  KOKKOS_FORCEINLINE_FUNCTION int conditions() const { return system_.features().conditions; }
  KOKKOS_FORCEINLINE_FUNCTION T& input(int row) { return static_cast<T*>(lanes_.constants)[row]; }

  KOKKOS_FUNCTION void advance(const Step<T>& step, T* end) {
    system_.code().derivative(step.from.t, step.from.y, step.from.constants, end);
    for (int k = 0; k < system_.states(); ++k) end[k] = covey::fma(step.from.h, end[k], step.from.y[k]);
  }

  /// A condition may touch zero and return within a step, with the probability of a Brownian bridge. By the
  /// reflection principle, such a path gets there as one does that ends as far beyond zero. So its noise is
  /// mirrored, and the search for roots finds it. Returns whether any lane's was.
  KOKKOS_FUNCTION bool mirror_those_that_touch(const Step<T>& step, const T* end, const Mask& active) {
    system_.code().conditions(step.end_time, end, step.from.constants, at_end_);
    system_.code().loadings(step.from.t, step.from.y, step.from.constants, loadings_);
    Mask open = active;
    for (int k = 0; k < conditions(); ++k)
      open = open && !fires<T>(rules_.watches[k].trigger, lanes_.memory[k], at_end_[k]);
    bool has_mirrored = false;
    const int stride = system_.features().normals() > processes() ? 2 : 1;
    for (int k = 0; k < conditions(); ++k) {
      const T& start = lanes_.memory[k];
      const T* loadings = loadings_ + k * processes();
      T variance(0);
      for (int p = 0; p < processes(); ++p) variance = covey::fma(loadings[p], loadings[p], variance);
      const Mask is_near = open && fires<T>(rules_.watches[k].trigger, start, -at_end_[k]) &&
                           !quiet::has_not_touched(start, at_end_[k], variance);
      if (!covey::any_of(is_near)) continue;
      const Mask touches = is_near && T(2) * start * at_end_[k] < variance * wiener.draw_for_bridge(k);
      const T shift = T(-2) * at_end_[k] / variance;
      for (int p = 0; p < processes(); ++p) {
        T& normal = input(first_normal_input + p * stride);
        set_where(touches, normal, covey::fma(shift, loadings[p], normal));
      }
      open = open && !touches;
      has_mirrored = has_mirrored || covey::any_of(touches);
    }
    return has_mirrored;
  }

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
  Rows<T, (System::known_loadings != 0 ? System::known_conditions : 0)> at_end_;
  Rows<T, System::known_loadings> loadings_;
};

}  // namespace covey::stepwise
