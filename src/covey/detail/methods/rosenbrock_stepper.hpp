#pragma once

#include "covey/detail/methods/explicit_stepper.hpp"
#include "covey/detail/methods/stage_matrix.hpp"

namespace covey {

/// Steps of a Rosenbrock method, with the members of ExplicitStepper.
template <class System>
class RosenbrockStepper {
 public:
  using T = typename System::T;
  using Tableau = RosenbrockTableau<typename System::Real>;
  /// A stiff state is right at the end of a step however long that is, but not in between.
  static constexpr bool has_loose_interpolant = true;
  static constexpr int most_rows = Tableau::most_rows;

  KOKKOS_FUNCTION RosenbrockStepper(const System& system, const Tableau& tableau, Arena<T>& arena)
      : system_(system),
        tableau_(tableau),
        derivatives_(arena, 2 * system.states()),
        increments_(arena, tableau.stage_count * system.states()),
        coupling_(arena, system.states()),
        matrix_(system, arena) {}

  KOKKOS_FUNCTION T* start_derivative() { return derivatives_; }
  KOKKOS_FUNCTION T* end_derivative() { return derivatives_ + system_.states(); }

  KOKKOS_FUNCTION void step(const StepStart<T>& from, T* out) {
    matrix_.evaluate(from);
    advance(from, out);
  }

  KOKKOS_FUNCTION const T* error(const StepStart<T>& /*from*/, T* /*out*/) { return increment(stages() - 1); }
  template <class SquaredNorm>
  KOKKOS_FUNCTION const T* error(const StepStart<T>& from, T* out, SquaredNorm /*squared_norm*/) {
    return error(from, out);
  }

  KOKKOS_FUNCTION int dense_rows() const { return tableau_->dense_rows; }

  KOKKOS_FUNCTION void write_cubic(const StepStart<T>& from, const T* end, T* rows) {
    const int n = system_.states();
    for (int k = 0; k < n; ++k) {
      rows[k] = end[k] - from.y[k];
      rows[n + k] = sum(tableau_->dense[0], tableau_->dense_terms, k);
      rows[2 * n + k] = sum(tableau_->dense[1], tableau_->dense_terms, k);
    }
  }

  KOKKOS_FUNCTION void write_beyond_cubic(const StepStart<T>& /*from*/, T* rows) {
    const int n = system_.states();
    for (int k = 0; k < n; ++k) rows[cubic_rows * n + k] = sum(tableau_->dense[2], tableau_->dense_terms, k);
  }

  /// Estimates the interpolant's error at its `middle`, from how far it is from solving the equations there.
  /// The step's own matrix turns that defect into an error, in stiff states and in others alike.
  KOKKOS_FUNCTION void interpolant_error(const StepStart<T>& from, const T* rows, const T* middle, T* out) {
    const int n = system_.states();
    const T per_step = T(1) / from.h;
    call<Function::derivative>(system_, covey::fma(T(0.5), from.h, from.t), middle, from.constants, out);
    for_each_differential(system_, [&](int k) {
      out[k] = covey::fma(-per_step, covey::fma(T(0.25), rows[2 * n + k], rows[k]), out[k]);
    });
    matrix_.solve(out);
  }

  /// The state a share `theta` of the way through the last step, where the interpolant is not checked.
  KOKKOS_FUNCTION void shorter_step(const StepStart<T>& from, const T& theta, T* out) {
    advance({from.t, from.h * theta, from.y, from.constants}, out);
  }

  /// It has the Jacobian of the last step.
  KOKKOS_FUNCTION StageMatrix<System>& matrix() { return matrix_; }

 private:
  static constexpr int known = System::known_states;
  static constexpr int known_stages =
      rosenbrock_tableau<double>(scheme_or<System>(Scheme::rodas5p)).stage_count;

  KOKKOS_FORCEINLINE_FUNCTION int stages() const { return tableau_->stage_count; }
  KOKKOS_FORCEINLINE_FUNCTION T* increment(int stage) { return increments_ + stage * system_.states(); }

  KOKKOS_FUNCTION void advance(const StepStart<T>& from, T* out) {
    const int n = system_.states();
    const T per_step = T(1) / from.h;
    matrix_.factor(per_step, T(1 / tableau_->gamma));
    // Unless this loop is unrolled, the whole stepper lies in memory.
    constexpr bool keeps_registers = KnowsRun<System> && System::fits_in_registers;
    for_each_index<keeps_registers ? known_stages : 0>(stages(), [&](int stage) COVEY_INLINED_ON_GPU {
      set_right_side(stage, from, per_step, out);
      matrix_.solve(increment(stage));
    });
    for (int k = 0; k < n; ++k) out[k] = out[k] + increment(stages() - 1)[k];
  }

  /// Leaves the stage's argument in `argument`.
  KOKKOS_FORCEINLINE_FUNCTION void set_right_side(int stage, const StepStart<T>& from, const T& per_step,
                                                  T* argument) {
    const int n = system_.states();
    T* side = increment(stage);
    if (stage == 0) {
      for (int k = 0; k < n; ++k) side[k] = derivatives_[k];
    } else {
      sum_earlier_stages(stage, from.y, argument);
      call<Function::derivative>(system_, covey::fma(T(tableau_->nodes[stage]), from.h, from.t), argument,
                                 from.constants, side);
      const T* const coupling = coupling_;
      for_each_differential(system_, [=](int k) { side[k] = covey::fma(per_step, coupling[k], side[k]); });
    }
    if (!system_.shape().uses_time) return;
    const T weight = from.h * T(tableau_->time_weights[stage]);
    const T* by_time = matrix_.by_time();
    for (int k = 0; k < n; ++k) side[k] = covey::fma(weight, by_time[k], side[k]);
  }

  /// Both sums of a stage in one pass over the earlier ones. With a count that the compiler knows, their
  /// weights stay in registers.
  template <int Terms = 1>
  KOKKOS_FORCEINLINE_FUNCTION void sum_earlier_stages(int stage, const T* y, T* argument) {
    if constexpr (Terms + 1 < known_stages) {
      if (stage != Terms) return sum_earlier_stages<Terms + 1>(stage, y, argument);
    }
    const int n = system_.states();
    const T* const increments = increments_;
    T* const coupling = coupling_;
    typename System::Real a[Terms];
    typename System::Real c[Terms];
    for (int j = 0; j < Terms; ++j) {
      a[j] = tableau_->a[Terms][j];
      c[j] = tableau_->c[Terms][j];
    }
    for (int k = 0; k < n; ++k) {
      T moved = T(a[0]) * increments[k];
      T coupled = T(c[0]) * increments[k];
      COVEY_UNROLL
      for (int j = 1; j < Terms; ++j) {
        moved = covey::fma(T(a[j]), increments[j * n + k], moved);
        coupled = covey::fma(T(c[j]), increments[j * n + k], coupled);
      }
      argument[k] = y[k] + moved;
      coupling[k] = coupled;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION T sum(const typename System::Real* weights, int terms, int state) {
    T total = T(weights[0]) * increment(0)[state];
    for (int j = 1; j < terms; ++j) total = covey::fma(T(weights[j]), increment(j)[state], total);
    return total;
  }

  const System& system_;
  TableauOf<System, Tableau> tableau_;
  Rows<T, 2 * known> derivatives_;
  Rows<T, System::if_known(known_stages* known)> increments_;
  Rows<T, known> coupling_;  ///< the sum of the c_ij k_j of the present stage
  StageMatrix<System> matrix_;
};

}  // namespace covey
