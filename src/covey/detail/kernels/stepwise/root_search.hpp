#pragma once

#include "covey/detail/kernels/stepwise/rules.hpp"
#include "covey/detail/methods/crossing.hpp"
#include "covey/detail/methods/step_path.hpp"
#include "covey/detail/methods/window.hpp"

namespace covey::stepwise {

/// A condition that has just been located lies a rounding error past zero, on whichever side. This, with a
/// sign, stands for its value: it is *on its root*, and counts as being on that side until it really moves.
template <class Real>
inline constexpr Real on_root = std::numeric_limits<Real>::min();

/// Finds the first root of any condition within a step. It trusts the signs at the ends of a window only
/// where the window's shape rules out roots between them, and else shrinks the window.
template <class System>
class RootSearch {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  struct Found {
    Mask root;       ///< a condition fires at the step's `cut`. A cut without one ends a long search
    Mask at_once;    ///< one that was on its root has fired again without leaving it
    T longest_step;  ///< that the conditions' shapes allow next
  };

  KOKKOS_FUNCTION RootSearch(const System& system, const Rules& rules, Arena<T>& arena)
      : system_(system),
        rules_(rules),
        low_(arena, count()),
        first_(arena, count()),
        second_(arena, count()),
        high_(arena, count()),
        noise_(arena, count()),
        at_start_(arena, count()),
        nudged_(arena, system.states()) {}

  /// Returns where the step may hold a root. `next_size` is the step that is planned after it, or 0 if that
  /// is fixed. What the states' `atols` do to a condition is not worth a shorter one.
  template <class Path>
  KOKKOS_FUNCTION Mask screen_for_roots(Path& path, const Step<T>& step, const T& next_size, const T* atols,
                                        const T* values) {
    begin(step, values);
    evaluate(step, T(1), path.end, high_);
    evaluate(step, T(first_node), path.roughly_at(step, T(first_node)), first_);
    evaluate(step, T(second_node), path.roughly_at(step, T(second_node)), second_);
    longest_step_ = rules_.has_curves ? longest_step(step, path.end, next_size, atols) : T(HUGE_VAL);
    is_in_doubt_ = nowhere<T>();
    for (int k = 0; k < count(); ++k) is_in_doubt_ = is_in_doubt_ || may_hide_a_root(k, 2);
    fires_ = !is_in_doubt_ && any_fires();
    return is_in_doubt_ || fires_;
  }

  /// After a screen_for_roots: sets the step's `cut`, and moves `values` on to there.
  template <class Path>
  KOKKOS_FUNCTION Found search(Path& path, Step<T>& step, const Mask& accepted, T* values) {
    Found found{accepted && fires_, nowhere<T>(), longest_step_};
    if (covey::any_of(accepted && (is_in_doubt_ || fires_)))
      look_closely(path, step, accepted && is_in_doubt_, found);
    for (int k = 0; k < count(); ++k) set_where(accepted, values[k], high_[k]);
    return found;
  }

  /// The conditions' values shortly before the root.
  KOKKOS_FUNCTION const T* before() { return low_; }

 private:
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  static constexpr Real tiny = on_root<Real>;
  static constexpr int most_windows = 400;

  KOKKOS_FORCEINLINE_FUNCTION int count() const { return system_.features().conditions; }

  KOKKOS_FORCEINLINE_FUNCTION Mask is_on_root(int k) { return covey::abs(low_[k]) == T(Real{tiny}); }

  KOKKOS_FORCEINLINE_FUNCTION void begin(const Step<T>& step, const T* values) {
    Mask any = nowhere<T>();
    for (int k = 0; k < count(); ++k) {
      low_[k] = values[k];
      any = any || is_on_root(k);
    }
    some_are_on_roots_ = covey::any_of(any);
    if (some_are_on_roots_)
      call<Function::conditions>(system_, step.from.t, step.from.y, step.from.constants, at_start_);
  }

  KOKKOS_FORCEINLINE_FUNCTION void evaluate(const Step<T>& step, const T& theta, const T* y, T* out) {
    call<Function::conditions>(system_, step.time_at(theta), y, step.from.constants, out);
    if (!some_are_on_roots_) return;
    for (int k = 0; k < count(); ++k) {
      const Mask has_not_left =
          out[k] >= covey::min(at_start_[k], T(0)) && out[k] <= covey::max(at_start_[k], T(0));
      set_where(is_on_root(k) && has_not_left, out[k], low_[k]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION WindowShape<T> shape(int k) {
    return {low_[k], first_[k], second_[k], high_[k]};
  }
  KOKKOS_FORCEINLINE_FUNCTION T clearance(int k) {
    return covey::min(covey::abs(low_[k]), covey::abs(high_[k]));
  }
  KOKKOS_FORCEINLINE_FUNCTION Mask fires_in_window(int k) {
    return fires<T>(rules_.watches[k].trigger, low_[k], high_[k]);
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask any_fires() {
    Mask any = nowhere<T>();
    for (int k = 0; k < count(); ++k) any = any || fires_in_window(k);
    return any;
  }

  /// False for a condition that is NaN, whose signs at the ends are all that can be known.
  KOKKOS_FORCEINLINE_FUNCTION Mask may_hide_a_root(int k, double doubt) {
    const WindowShape<T> window = shape(k);
    const Mask is_near = clearance(k) < T(0.5 * doubt) * window.wander();
    const Mask changes_sign = covey::min(low_[k], high_[k]) < T(0) && covey::max(low_[k], high_[k]) > T(0);
    Mask is_plain = window.is_monotone(doubt);
    // A corner close to an end hardly bends the rest.
    if (rules_.watches[k].form == Form::any)
      is_plain = is_plain && (!is_near || covey::abs(low_[k]) < T(1e-6) * covey::abs(window.rise));
    return (is_near || changes_sign) && !is_plain && window.wander() >= T(0);
  }

  /// Sets `noise_`: how much of the conditions at the window's end is rounding, or an error of any `atols`.
  KOKKOS_FUNCTION void measure_noise(const Step<T>& step, const T& theta, const T* y, const T* atols) {
    for (int k = 0; k < system_.states(); ++k) {
      // Unequal shares, so that a difference of two states moves too.
      const Real share = k % 2 == 0 ? Real(1 + k % 3) : Real(-1 - k % 3);
      nudged_[k] = covey::fma(T(4 * epsilon * share), y[k], y[k]);
      if (atols != nullptr && k < system_.own_states()) nudged_[k] = nudged_[k] + atols[k] * T(share);
    }
    call<Function::conditions>(system_, step.time_at(theta) * T(1 + 4 * epsilon), nudged_,
                               step.from.constants, noise_);
    for (int k = 0; k < count(); ++k) noise_[k] = T(8) * covey::abs(noise_[k] - high_[k]);
  }

  /// The states' error control knows nothing of a condition such as sin(t), and its steps could outgrow it.
  KOKKOS_FUNCTION T longest_step(const Step<T>& step, const T* end, const T& next_size, const T* atols) {
    const auto longest = [&](bool heeds_noise) {
      T least(HUGE_VAL);
      for (int k = 0; k < count(); ++k) {
        if (rules_.watches[k].form == Form::straight) continue;
        T growth = shape(k).squared_growth(T(0.25) * clearance(k));
        if (heeds_noise) set_where(shape(k).wander() <= noise_[k], growth, T(HUGE_VAL));
        least = covey::min(least, growth);
      }
      return covey::abs(step.from.h) * covey::sqrt(least);
    };
    if (!covey::any_of(longest(false) < next_size)) return T(HUGE_VAL);
    measure_noise(step, T(1), end, atols);
    const T allowed = longest(true);
    return covey::select(allowed < next_size, allowed, T(HUGE_VAL));
  }

  template <class Path>
  COVEY_CALLED_FUNCTION void look_closely(Path& path, Step<T>& step, Mask open, Found& found) {
    const T elapsed = covey::abs(step.reached - step.from.h);
    const T finest = covey::fma(T(epsilon / 2), elapsed / covey::abs(step.from.h), T(epsilon * epsilon));
    Window<T> window;
    for (int turn = 0; turn < most_windows && covey::any_of(open); ++turn) {
      const Mask is_settled = open && !is_in_doubt(path, step, window, open, finest);
      const Mask has_root = is_settled && any_fires();
      const Mask moves_on = is_settled && !has_root;
      found.root = found.root || has_root;
      for (int k = 0; k < count(); ++k) set_where(moves_on, low_[k], high_[k]);
      window.shrink(open && !is_settled);
      window.move_on(moves_on, T(1));
      open = open && !has_root && window.low < T(1);
    }
    if (covey::any_of(found.root)) locate(path, step, window, finest, found);
    step.cut = covey::select(found.root, window.high, covey::select(open, window.low, T(2)));
    for (int k = 0; k < count(); ++k) set_where(open, high_[k], low_[k]);
  }

  template <class Path>
  KOKKOS_FUNCTION Mask is_in_doubt(Path& path, const Step<T>& step, const Window<T>& window, const Mask& open,
                                   const T& resolution) {
    evaluate(step, window.at(first_node), path.at(step, window.at(first_node)), first_);
    evaluate(step, window.at(second_node), path.at(step, window.at(second_node)), second_);
    const T* y = path.at(step, window.high);
    evaluate(step, window.high, y, high_);
    const auto any_in_doubt = [&](bool heeds_noise) {
      Mask any = nowhere<T>();
      for (int k = 0; k < count(); ++k) {
        const Mask doubt = may_hide_a_root(k, 1);
        any = any || (heeds_noise ? doubt && !(shape(k).wander() <= noise_[k]) : doubt);
      }
      return open && any && window.width() > T(16) * covey::fma(T(Real{epsilon}), window.high, resolution);
    };
    if (!covey::any_of(any_in_doubt(false))) return nowhere<T>();
    measure_noise(step, window.high, y, nullptr);
    return any_in_doubt(true);
  }

  /// In each lane, the value of the condition with that lane's number.
  KOKKOS_FORCEINLINE_FUNCTION T value_of(const T& condition, const T* values) const {
    T value = values[0];
    for (int k = 1; k < count(); ++k) set_where(condition == T(k), value, values[k]);
    return value;
  }

  /// Moves the window's end back to the earliest root. Each lane takes its conditions that fire in turn.
  template <class Path>
  KOKKOS_FUNCTION void locate(Path& path, const Step<T>& step, Window<T>& window, const T& resolution,
                              Found& found) {
    T* const at_window_end = noise_;
    for (int k = 0; k < count(); ++k) at_window_end[k] = high_[k];
    for (T target(-1); true;) {
      const T done = target;
      const T done_low = covey::select(done < T(0), T(NAN), value_of(done, low_));
      const T done_high = value_of(done, high_);
      T sign(0);
      T bias(0);
      for (int k = count() - 1; k >= 0; --k) {
        // Tables with the same rows have equal conditions, whose root need be located only once.
        const Mask is_twin = low_[k] == done_low && high_[k] == done_high;
        const Mask is_next = found.root && done < T(k) && fires_in_window(k) && !is_twin;
        const bool is_when = rules_.watches[k].trigger == Trigger::when;
        set_where(is_next, target, T(k));
        set_where(is_next, sign, is_when ? T(1) : covey::select(low_[k] < T(0), T(1), T(-1)));
        // A crossing fires at zero itself.
        set_where(is_next, bias, T(is_when ? 0 : tiny));
      }
      const Mask open = target > done;
      if (!covey::any_of(open)) break;
      const auto of_target = [&](const T* values) {
        return covey::fma(sign, value_of(target, values), bias);
      };
      const auto value_at = [&](const T& theta) {
        evaluate(step, theta, path.at(step, theta), second_);
        return of_target(second_);
      };
      Crossing<Real, T> crossing({window.low, of_target(low_)}, {window.high, of_target(high_)}, resolution);
      window.high = crossing.locate(open, covey::select(bias > T(0), bias, T(NAN)), value_at);
      evaluate(step, window.high, path.at(step, window.high), high_);
      // Each condition is monotone here, so a root that the whole window lacks is rounding.
      for (int k = 0; k < count(); ++k) {
        const Mask is_real = fires<T>(rules_.watches[k].trigger, low_[k], at_window_end[k]);
        set_where(fires_in_window(k) && !is_real, high_[k], low_[k]);
      }
    }
    for (int k = 0; k < count() && some_are_on_roots_; ++k)
      found.at_once = found.at_once || (is_on_root(k) && fires_in_window(k) && window.high < T(0.125));
    found.at_once = found.at_once && found.root;
  }

  const System& system_;
  const Rules& rules_;
  /// The conditions at the window's four points.
  Rows<T, System::known_conditions> low_, first_, second_, high_;
  Rows<T, System::known_conditions> noise_;
  Rows<T, System::known_conditions> at_start_;  ///< as they really are, where some are on their roots
  Rows<T, (System::known_conditions != 0 ? System::known_states : 0)> nudged_;
  bool some_are_on_roots_ = false;
  // What the last screen_for_roots saw.
  Mask is_in_doubt_ = nowhere<T>(), fires_ = nowhere<T>();
  T longest_step_{0};
};

}  // namespace covey::stepwise
