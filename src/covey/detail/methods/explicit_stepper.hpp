#pragma once

#include <limits>

#include "covey/detail/methods/known_run.hpp"
#include "covey/detail/methods/steps_on_rows.hpp"
#include "covey/detail/methods/system.hpp"

namespace covey {

/// Steps of any explicit tableau. The caller puts the derivative at the start in
/// `start_derivative`, and after `step` the one at the end in `end_derivative`.
template <class System>
class ExplicitStepper {
 public:
  using T = typename System::T;
  using Tableau = ExplicitTableau<typename System::Real>;
  /// Whether the error control of a step leaves its interpolant unchecked.
  static constexpr bool has_loose_interpolant = false;
  static constexpr bool is_implicit = false;
  static constexpr StepperKind kind = StepperKind::runge_kutta;
  /// What writes `start_derivative` and `end_derivative`, which have `derivative_rows` each.
  static constexpr Function derivative_function = Function::derivative;
  static constexpr int most_rows = dense_rows_of(scheme_or<System>(Scheme::rkf78));

  KOKKOS_FUNCTION ExplicitStepper(const System& system, const Tableau& tableau, Arena<T>& arena)
      : system_(system),
        tableau_(tableau),
        stages_(arena, (tableau.stages + 1 + tableau.dense_stages) * system.states()),
        scratch_(arena, system.states()) {}

  KOKKOS_FORCEINLINE_FUNCTION int derivative_rows() const { return system_.states(); }
  KOKKOS_FUNCTION T* start_derivative() { return stage_rows(0); }
  KOKKOS_FUNCTION T* end_derivative() { return stage_rows(tableau_->stages); }
  KOKKOS_FUNCTION const T* last_stage() { return stage_rows(tableau_->stages - 1); }

  KOKKOS_FUNCTION void step(const StepStart<T>& from, T* out) {
    if (system_.shape().has_steps)
      return call<Function::explicit_step>(system_, from.t, from.h, from.y, from.constants, stages_, out);
    const auto derivative = [&](const T& t, const T* y, T* stage) {
      call<Function::derivative>(system_, t, y, from.constants, stage);
    };
    on_rows::explicit_step<(unrolls ? System::known_states : 0), (unrolls ? largest.stages : 0), together, T>(
        system_.states(), derivative, *tableau_, from.t, from.h, from.y, stages_, out);
  }

  /// The estimate of the last step's error in each state, up to its sign.
  KOKKOS_FUNCTION const T* error(const StepStart<T>& from, T* out) {
    combine(tableau_->error, from.h, out);
    if (tableau_->quadrature_error.terms == 0) return out;
    // The second estimate costs steps, so it serves only a model that uses time, or a state in which the
    // first sees nothing but rounding.
    const T rounding = T(64 * epsilon) * covey::abs(from.h);
    const auto is_blind = [&](int k) {
      return covey::abs(out[k]) <=
             rounding * (covey::abs(start_derivative()[k]) + covey::abs(end_derivative()[k]));
    };
    MaskOf<T> some_are_blind = is_blind(0);
    for (int k = 1; k < system_.own_states(); ++k) some_are_blind = some_are_blind || is_blind(k);
    if (!system_.shape().uses_time && !covey::any_of(some_are_blind)) return out;
    combine(tableau_->quadrature_error, from.h, scratch_);
    // A tangent follows its state, since the states alone say whether this estimate is made.
    for (int k = system_.states() - 1; k >= 0; --k) {
      const T both = covey::abs(out[k]) + covey::abs(scratch_[k]);
      out[k] =
          system_.shape().uses_time ? both : covey::select(is_blind(k % system_.own_states()), both, out[k]);
    }
    return out;
  }

  /// The same, tempered if the method has a coarse estimate too. `squared_norm` weighs the states' errors.
  template <class SquaredNorm>
  KOKKOS_FORCEINLINE_FUNCTION const T* error(const StepStart<T>& from, T* out, SquaredNorm squared_norm) {
    error(from, out);
    if (tableau_->coarse_error.terms == 0) return out;
    combine(tableau_->coarse_error, from.h, scratch_);
    const T fine = squared_norm(out);
    const T share = fine / covey::fma(T(0.01), squared_norm(scratch_), fine);
    const T factor = covey::select(share > T(0), covey::sqrt(share), T(1));
    for (int k = 0; k < system_.states(); ++k) out[k] = factor * out[k];
    return out;
  }

  KOKKOS_FUNCTION int dense_rows() const { return tableau_->dense_rows; }

  /// The first three rows of the last step's interpolant: Hermite's cubic between the ends.
  KOKKOS_FUNCTION void write_cubic(const StepStart<T>& from, const T* end, T* rows) {
    const int n = system_.states();
    for (int k = 0; k < n; ++k) {
      const T change = end[k] - from.y[k];
      const T lead = covey::fma(from.h, stage_rows(0)[k], -change);
      rows[k] = change;
      rows[n + k] = lead;
      rows[2 * n + k] = covey::fma(-from.h, stage_rows(tableau_->end_stage)[k], change) - lead;
    }
  }

  /// The others. Where a further stage leaves the model's domain they are 0, and the cubic serves.
  KOKKOS_FUNCTION void write_beyond_cubic(const StepStart<T>& from, T* rows) {
    const int n = system_.states();
    for_each_index<unrolls ? largest.dense_stages : 0>(
        tableau_->dense_stages, [&](int further) COVEY_INLINED_ON_GPU {
          const int stage = tableau_->stages + 1 + further;
          combine(tableau_->rows[stage], from.h, scratch_);
          for (int k = 0; k < n; ++k) scratch_[k] = scratch_[k] + from.y[k];
          call<Function::derivative>(system_, covey::fma(T(tableau_->nodes[stage]), from.h, from.t), scratch_,
                                     from.constants, stage_rows(stage));
        });
    for_each_index<unrolls ? most_rows - cubic_rows : 0>(tableau_->dense_rows - cubic_rows, [&](int row) {
      combine(tableau_->beyond_cubic[row], from.h, rows + (cubic_rows + row) * n);
    });
    if (tableau_->dense_stages == 0) return;
    const MaskOf<T> has_left = !all_finite(rows + cubic_rows * n, system_.own_states());
    if (!covey::any_of(has_left)) return;
    for (int k = cubic_rows * n; k < tableau_->dense_rows * n; ++k) set_where(has_left, rows[k], T(0));
  }

  /// `h` times a weighted sum of the last step's stages.
  KOKKOS_FORCEINLINE_FUNCTION void combine(const Combination<typename System::Real>& row, const T& h,
                                           T* out) {
    on_rows::combine<KnowsRun<System> ? most_stages : 0, together, T>(system_.states(), row, stages_, h, out);
  }

 private:
  /// The states whose sums are formed side by side. A GPU's thread would otherwise wait for each weight
  /// again.
  static constexpr int together = !System::is_known           ? 3
                                  : System::fits_in_registers ? System::known_states
                                                              : 4;
  /// With its loops over stages unrolled, a small model keeps them in registers.
  static constexpr bool unrolls =
      KnowsRun<System> && System::fits_in_registers && System::known.derivative_cost <= 100;
  static constexpr auto epsilon = std::numeric_limits<typename System::Real>::epsilon();
  static constexpr auto largest = explicit_tableau<double>(scheme_or<System>(Scheme::rkf78));
  static constexpr int known_stages = largest.stages > 0 ? largest.stages + 1 + largest.dense_stages : 0;
  static constexpr bool needs_scratch =
      largest.dense_stages + largest.quadrature_error.terms + largest.coarse_error.terms > 0;

  KOKKOS_FORCEINLINE_FUNCTION T* stage_rows(int stage) { return stages_ + stage * system_.states(); }

  const System& system_;
  TableauOf<System, Tableau> tableau_;
  Rows<T, System::if_known(known_stages* System::known_states)> stages_;
  Rows<T, System::if_known(needs_scratch ? System::known_states : 0)> scratch_;
};

}  // namespace covey
