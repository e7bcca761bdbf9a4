#pragma once

#include "covey/detail/methods/step_control.hpp"
#include "covey/detail/methods/step_path.hpp"

namespace covey {

/// Steps along the states' Taylor polynomials, with the members of ExplicitStepper. The series is made before
/// the step's length is final, and tells how long that may be.
///
/// The derivative at a step's end comes with the values of the model's functions there, from which the next
/// series starts. So each function is evaluated once a step. That derivative also tests the polynomial: it
/// shows a corner, or a root that has changed its sign, which no coefficient at the start can.
template <class System>
class TaylorStepper {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Tableau = NoTableau;
  static constexpr StepperKind kind = StepperKind::taylor;
  static constexpr bool has_loose_interpolant = false;
  static constexpr bool is_implicit = false;
  static constexpr Function derivative_function = Function::taylor_values;

  KOKKOS_FUNCTION TaylorStepper(const System& system, const Tableau& /*tableau*/, Arena<T>& arena)
      : system_(system), values_(arena, 2 * derivative_rows()), series_(arena, order() * system.states()) {}

  KOKKOS_FORCEINLINE_FUNCTION int derivative_rows() const { return system_.shape().taylor_values; }
  KOKKOS_FORCEINLINE_FUNCTION T* start_derivative() { return values_; }
  KOKKOS_FORCEINLINE_FUNCTION T* end_derivative() { return values_ + derivative_rows(); }

  /// Makes the series for a step of up to `from.h`. Returns the share of that in which its last two terms
  /// stay within `unit(state)`, as Jorba and Zou ask.
  template <class Unit>
  KOKKOS_FORCEINLINE_FUNCTION T expand(const StepStart<T>& from, const MaskOf<T>& active, const Unit& unit) {
    call<Function::taylor_series>(system_, from.t, from.h, from.y, from.constants, values_, series_);
    per_length_ = T(1) / from.h;
    T probe(0);
    for (int k = 0; k < system_.states(); ++k) probe = covey::fma(all_terms(k), T(0), probe);
    if (covey::any_of(active && probe != T(0))) drop_singular_terms();
    T last(0);
    T before_last(0);
    for (int k = 0; k < system_.own_states(); ++k) {
      const T per_unit = T(1) / unit(k);
      last = covey::max(last, covey::abs(terms(k)[order() - 1]) * per_unit);
      before_last = covey::max(before_last, covey::abs(terms(k)[order() - 2]) * per_unit);
    }
    return covey::min(StepControl<Real>::power(last, -1 / static_cast<float>(order())),
                      StepControl<Real>::power(before_last, -1 / static_cast<float>(order() - 1)));
  }

  /// Makes the step one of Euler's method, which the defect then tests.
  COVEY_CALLED_FUNCTION void keep_first_terms(const MaskOf<T>& where) {
    for (int k = 0; k < system_.states(); ++k) {
      for (int j = 1; j < order(); ++j) set_where(where, terms(k)[j], T(0));
    }
  }

  /// The states a share `theta` of the way through a step. The odd and the even terms are two chains, which
  /// halves the wait.
  KOKKOS_FORCEINLINE_FUNCTION void evaluate(const StepStart<T>& from, const T& theta, T* out) {
    const T share = theta * (from.h * per_length_);
    const T square = share * share;
    const int count = order();
    const T* const y = from.y;
    const T* own = series_;
    for (int k = 0, n = system_.states(); k < n; ++k, own += count) {
      T odd = own[count - 2];
      T even = own[count - 1];
      for (int j = count - 4; j >= 0; j -= 2) {
        odd = covey::fma(square, odd, own[j]);
        even = covey::fma(square, even, own[j + 1]);
      }
      out[k] = covey::fma(share, covey::fma(share, even, odd), y[k]);
    }
  }

  /// From how far the polynomial is from solving the equations at the step's end. Times the step's length,
  /// that defect is twice the error after a corner, and order + 1 times that of a smooth step.
  template <class SquaredNorm>
  KOKKOS_FORCEINLINE_FUNCTION const T* error(const StepStart<T>& from, T* out, SquaredNorm /*squared_norm*/) {
    constexpr double share_of_defect = 0.125;
    const T share = from.h * per_length_;
    const T square = share * share;
    const T h = from.h;
    const int count = order();
    const T* const derivative = end_derivative();
    const T* own = series_;
    for (int k = 0, n = system_.states(); k < n; ++k, own += count) {
      T odd(0);
      T even(0);
      for (int j = count - 2; j >= 0; j -= 2) {
        odd = covey::fma(square, odd, T(j + 1) * own[j]);
        even = covey::fma(square, even, T(j + 2) * own[j + 1]);
      }
      out[k] = T(share_of_defect) * covey::fma(share, covey::fma(share, even, odd), -h * derivative[k]);
    }
    return out;
  }

 private:
  /// It is even.
  KOKKOS_FORCEINLINE_FUNCTION int order() const { return system_.shape().taylor_order; }
  KOKKOS_FORCEINLINE_FUNCTION T* terms(int state) { return series_ + state * order(); }

  /// A term that is not finite makes one of the last two so.
  KOKKOS_FORCEINLINE_FUNCTION T all_terms(int state) {
    return terms(state)[order() - 1] + terms(state)[order() - 2];
  }

  /// Where a series does not exist, its first terms serve, under the test of the defect.
  COVEY_CALLED_FUNCTION void drop_singular_terms() {
    for (int k = 0; k < system_.states(); ++k) {
      const MaskOf<T> is_singular = all_terms(k) * T(0) != T(0);
      for (int j = 1; j < order(); ++j)
        set_where(is_singular && !all_finite(terms(k) + j, 1), terms(k)[j], T(0));
    }
  }

  const System& system_;
  Rows<T, System::if_known(2 * System::known.taylor_values)> values_;
  Rows<T, System::if_known(System::known.taylor_order* System::known_states)> series_;
  T per_length_{0};
};

/// The polynomial is its own interpolant.
template <class System>
class StepPath<System, TaylorStepper<System>> {
 public:
  using T = typename System::T;

  KOKKOS_FUNCTION StepPath(const System& system, TaylorStepper<System>& stepper, Arena<T>& arena)
      : end(arena, system.states()), system_(system), stepper_(stepper), between_(arena, system.states()) {}

  KOKKOS_FORCEINLINE_FUNCTION void take(const Step<T>& step) {
    stepper_.evaluate(step.from, T(1), end);
    call<Function::taylor_values>(system_, step.end_time, end, step.from.constants,
                                  stepper_.end_derivative());
  }

  KOKKOS_FUNCTION T* at(const Step<T>& step, const T& theta) {
    stepper_.evaluate(step.from, covey::min(theta, T(1)), between_);
    return between_;
  }
  KOKKOS_FORCEINLINE_FUNCTION T* roughly_at(const Step<T>& step, const T& theta) { return at(step, theta); }

  Rows<T, System::known_states> end;

 private:
  const System& system_;
  TaylorStepper<System>& stepper_;
  Rows<T, may_interpolate<System> ? System::known_states : 0> between_;
};

}  // namespace covey
