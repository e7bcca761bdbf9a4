#pragma once

#include "covey/detail/methods/known_run.hpp"
#include "covey/detail/methods/system.hpp"

namespace covey {

/// A step that every lane has attempted.
template <class T>
struct Step {
  StepStart<T> from;
  T base, start;  ///< their sum is the time at its start, and only `start` moves within it
  T reached;      ///< the lane's `elapsed` at its end
  T end_time;     ///< the model's
  T cut;          ///< the share of it before a root; 2 without one

  KOKKOS_FORCEINLINE_FUNCTION T time_at(const T& theta) const {
    return covey::select(theta < T(1), base + covey::fma(theta, from.h, start), end_time);
  }
};

/// The states along a step. The rows of its interpolant are computed when they are first needed.
template <class System, class Stepper>
class StepPath {
 public:
  using T = typename System::T;

  KOKKOS_FUNCTION StepPath(const System& system, Stepper& stepper, Arena<T>& arena)
      : end(arena, system.states()),
        system_(system),
        stepper_(stepper),
        rows_(arena, stepper.dense_rows() * system.states()),
        between_(arena, system.states()) {}

  /// Has the stepper attempt a step, and take the derivative at its end.
  KOKKOS_FORCEINLINE_FUNCTION void take(const Step<T>& step) {
    stepper_.step(step.from, end);
    close(step);
  }

  /// Takes the derivative at the `end`, which the caller has set.
  KOKKOS_FORCEINLINE_FUNCTION void close(const Step<T>& step) {
    call<Function::derivative>(system_, step.end_time, end, step.from.constants, stepper_.end_derivative());
    rows_written_ = 0;
  }

  /// The same for a path that has no derivative.
  KOKKOS_FUNCTION void close_straight(const Step<T>& step) {
    const int n = system_.states();
    for (int k = 0; k < n; ++k) {
      rows_[k] = end[k] - step.from.y[k];
      rows_[n + k] = rows_[2 * n + k] = T(0);
    }
    rows_written_ = cubic_rows;
  }

  /// The rows of the step's interpolant, as tableaux.hpp describes them.
  KOKKOS_FORCEINLINE_FUNCTION const T* interpolant(const Step<T>& step) {
    write_cubic(step);
    if (rows_written_ < stepper_.dense_rows()) stepper_.write_beyond_cubic(step.from, rows_);
    rows_written_ = stepper_.dense_rows();
    return rows_;
  }

  /// The state a share `theta` of the way, until the next call. At the ends it is the step's own.
  KOKKOS_FUNCTION T* at(const Step<T>& step, const T& theta) {
    interpolant(step);
    if (rows_written_ == cubic_rows) return evaluate<cubic_rows>(step, theta);
    return rows_written_ == cubic_rows + 1 ? evaluate<cubic_rows + 1>(step, theta)
                                           : evaluate<most_dense_rows>(step, theta);
  }

  /// The same from the cubic alone, which shows the path's shape and needs no further stage.
  KOKKOS_FUNCTION T* roughly_at(const Step<T>& step, const T& theta) {
    write_cubic(step);
    return evaluate<cubic_rows>(step, theta);
  }

  /// The same by a step of that length, in `out`. Where that fails, as it does on an unsafe pivot or outside
  /// the model's domain, the interpolant serves after all.
  KOKKOS_FUNCTION T* by_shorter_step(const Step<T>& step, const T& theta, T* out) {
    // The shorter step overwrites the stages that it is made from.
    interpolant(step);
    stepper_.shorter_step(step.from, theta, out);
    const MaskOf<T> is_sound = theta > T(0) && theta < T(1) && all_finite<T>(out, system_.own_states());
    if (!covey::any_of(!is_sound)) return out;
    const T* interpolated = at(step, theta);
    for (int k = 0; k < system_.states(); ++k) set_where(!is_sound, out[k], interpolated[k]);
    return out;
  }

  KOKKOS_FUNCTION void interpolant_error(const Step<T>& step, T* out) {
    const T* middle = at(step, T(0.5));
    stepper_.interpolant_error(step.from, rows_, middle, out);
  }

  Rows<T, System::known_states> end;

 private:
  KOKKOS_FORCEINLINE_FUNCTION void write_cubic(const Step<T>& step) {
    if (rows_written_ > 0) return;
    stepper_.write_cubic(step.from, end, rows_);
    rows_written_ = cubic_rows;
  }

  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION T* evaluate(const Step<T>& step, const T& theta) {
    if constexpr (Count <= Stepper::most_rows) {
      const int n = system_.states();
      // A store to a row may alias anything, so what the loop reads of its members is copied first.
      const T rest = T(1) - theta;
      const MaskOf<T> is_inside = theta < T(1);
      const T* const rows = rows_;
      const T* const first = step.from.y;
      const T* const last = end;
      T* const between = between_;
      for (int k = 0; k < n; ++k) {
        T sum = rows[(Count - 1) * n + k];
        COVEY_UNROLL
        for (int row = Count - 2; row >= 0; --row)
          sum = covey::fma(row % 2 == 0 ? rest : theta, sum, rows[row * n + k]);
        between[k] = covey::select(is_inside, covey::fma(theta, sum, first[k]), last[k]);
      }
    }
    return between_;
  }

  const System& system_;
  Stepper& stepper_;
  static constexpr int known_states = may_interpolate<System> ? System::known_states : 0;
  Rows<T, Stepper::most_rows * known_states> rows_;
  Rows<T, known_states> between_;
  int rows_written_ = 0;
};

}  // namespace covey
