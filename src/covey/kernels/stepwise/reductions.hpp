#pragma once

#include "covey/kernels/stepwise/lanes.hpp"
#include "covey/kernels/stepwise/rules.hpp"
#include "covey/steppers/step_control.hpp"
#include "covey/steppers/step_path.hpp"
#include "covey/steppers/window.hpp"

namespace covey::stepwise {

/// The extremes and integrals of helpers, from each step's interpolant.
template <class System>
class Reductions {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION Reductions(const System& system, const Rules& rules, const StepControl<Real>& control,
                             Lanes<System>& lanes, Arena<T>& arena)
      : system_(system),
        rules_(rules),
        control_(control),
        lanes_(lanes),
        points_(arena, nodes * system.features().helpers) {}

  KOKKOS_FORCEINLINE_FUNCTION Mask have_started() { return from() == from(); }

  /// Takes in the values after an instant, at which some lanes start.
  KOKKOS_FUNCTION void note_instant(const Mask& here, const Mask& starts, const T& now) {
    system_.code().helpers(now, lanes_.y, lanes_.constants, point(0));
    set_where(starts, from(), now);
    for (int r = 0; r < rules_.reduced_count; ++r) {
      set_where(starts, total(r, greatest_row), T(-HUGE_VAL));
      set_where(starts, total(r, least_row), T(HUGE_VAL));
      note(r, here && have_started(), now, value(0, r));
    }
  }

  /// Takes in a step, up to its cut. Returns the longest step that the helpers' shapes allow next.
  template <class Path>
  COVEY_CALLED_FUNCTION T note_step(Path& path, const Step<T>& step, const Mask& where) {
    const Window<T> whole{T(0), covey::min(step.cut, T(1))};
    evaluate_corners(path, step, whole);
    T least(HUGE_VAL);
    bool has_extremes = false;
    bool has_integrals = false;
    for (int r = 0; r < rules_.reduced_count; ++r) {
      const ReducedRule& rule = rules_.reduced[r];
      has_extremes = has_extremes || rule.has_greatest || rule.has_least;
      has_integrals = has_integrals || rule.has_integral;
      if (rule.form == Form::straight) continue;
      const Mask matters = where && shape(r).wander() > control_.unit(covey::abs(value(0, r)));
      set_where(matters, least, covey::min(least, shape(r).squared_growth(T(0))));
    }
    bool is_whole = true;
    if (has_extremes) is_whole = march(path, step, where, whole, true, &Reductions::scan_extremes<Path>);
    if (has_integrals) march(path, step, where, whole, is_whole, &Reductions::integrate<Path>);
    return covey::abs(step.from.h) * whole.high * covey::sqrt(least);
  }

 private:
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  /// Lobatto's four, and then the three that Kronrod's extension adds.
  static constexpr int nodes = 7;
  static constexpr int most_windows = 2000;

  KOKKOS_FORCEINLINE_FUNCTION T& from() { return lanes_.memory[system_.features().mark(reduced_from_row)]; }
  KOKKOS_FORCEINLINE_FUNCTION T& total(int r, Total which) {
    return lanes_.memory[system_.features().total(r, which)];
  }
  KOKKOS_FORCEINLINE_FUNCTION T* point(int node) { return points_ + node * system_.features().helpers; }
  KOKKOS_FORCEINLINE_FUNCTION const T& value(int node, int r) {
    return point(node)[rules_.reduced[r].helper];
  }
  KOKKOS_FORCEINLINE_FUNCTION WindowShape<T> shape(int r) {
    return {value(0, r), value(1, r), value(2, r), value(3, r)};
  }

  KOKKOS_FORCEINLINE_FUNCTION static T corner(const Window<T>& window, int node) {
    return node == 3 ? window.high : window.at(node == 0 ? 0 : node == 1 ? first_node : second_node);
  }

  template <class Path>
  KOKKOS_FUNCTION void evaluate(Path& path, const Step<T>& step, const T& theta, int node) {
    system_.code().helpers(step.time_at(theta), path.at(step, theta), step.from.constants, point(node));
  }

  template <class Path>
  KOKKOS_FUNCTION void evaluate_corners(Path& path, const Step<T>& step, const Window<T>& window) {
    for (int node = 0; node < 4; ++node) evaluate(path, step, corner(window, node), node);
  }

  /// A NaN stays, so that no extreme is given for a helper that left its domain.
  KOKKOS_FORCEINLINE_FUNCTION void note(int r, const Mask& where, const T& time, const T& seen) {
    const Mask is_greater = where && (seen > total(r, greatest_row) || is_nan(seen));
    const Mask is_less = where && (seen < total(r, least_row) || is_nan(seen));
    set_where(is_greater, total(r, greatest_row), seen);
    set_where(is_greater, total(r, greatest_time_row), time);
    set_where(is_less, total(r, least_row), seen);
    set_where(is_less, total(r, least_time_row), time);
  }

  /// Has `settle` take the step a window at a time. It returns where a window was too wide, unless that is
  /// the last chance. Returns whether the points are still those of the whole.
  template <class Path, class Settle>
  KOKKOS_FUNCTION bool march(Path& path, const Step<T>& step, Mask open, const Window<T>& whole,
                             bool has_corners, Settle settle) {
    Window<T> window = whole;
    int turn = 0;
    for (; covey::any_of(open); ++turn) {
      if (turn > 0 || !has_corners) evaluate_corners(path, step, window);
      const Mask may_shrink =
          turn < most_windows ? window.width() > T(16 * epsilon) * whole.high : nowhere<T>();
      const Mask is_too_wide = (this->*settle)(path, step, window, open, may_shrink);
      window.shrink(is_too_wide);
      window.move_on(open && !is_too_wide, whole.high);
      open = open && window.low < whole.high;
    }
    return turn == 1;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Mask peak_of(const WindowShape<T>& curve, const Mask& is_arch,
                                                  const Mask& may_top, const Mask& may_dip) {
    return is_arch && ((may_top && curve.bend > T(0)) || (may_dip && curve.bend < T(0)));
  }

  template <class Path>
  KOKKOS_FUNCTION Mask scan_extremes(Path& path, const Step<T>& step, const Window<T>& window,
                                     const Mask& open, const Mask& may_shrink) {
    Mask is_too_wide = nowhere<T>();
    for (int r = 0; r < rules_.reduced_count; ++r) {
      const ReducedRule& rule = rules_.reduced[r];
      if (!rule.has_greatest && !rule.has_least) continue;
      for (int node = 0; node < 4; ++node) note(r, open, step.time_at(corner(window, node)), value(node, r));
      const WindowShape<T> curve = shape(r);
      const T reach = T(0.5) * curve.wander();
      Mask may_turn = open && reach > T(32 * epsilon) * covey::abs(value(0, r));
      if (rule.form != Form::any) may_turn = may_turn && !curve.is_monotone();
      const Mask is_arch =
          rule.form != Form::any ? covey::abs(curve.twist) < T(0.25) * covey::abs(curve.bend) : nowhere<T>();
      const Mask may_top = rule.has_greatest ? may_turn && covey::max(value(0, r), value(3, r)) + reach >
                                                               total(r, greatest_row)
                                             : nowhere<T>();
      const Mask may_dip =
          rule.has_least ? may_turn && covey::min(value(0, r), value(3, r)) - reach < total(r, least_row)
                         : nowhere<T>();
      const Mask has_peak = peak_of(curve, is_arch, may_top, may_dip);
      is_too_wide = is_too_wide || ((may_top || may_dip) && !is_arch);
      if (covey::any_of(has_peak)) climb(path, step, window, r, has_peak);
    }
    return is_too_wide && may_shrink;
  }

  /// Closes in on the top of an arch, by parabolas through three points that lie ever closer.
  template <class Path>
  KOKKOS_FUNCTION void climb(Path& path, const Step<T>& step, const Window<T>& window, int r,
                             const Mask& where) {
    const auto inside = [&](const T& theta, const T& margin) {
      return covey::max(window.low + margin, covey::min(window.high - margin, theta));
    };
    const auto look_at = [&](const T& theta) {
      evaluate(path, step, theta, nodes - 1);
      note(r, where, step.time_at(theta), value(nodes - 1, r));
      return T(value(nodes - 1, r));
    };
    const WindowShape<T> curve = shape(r);
    T top = covey::fma(T(0.5) + T(0.5) * curve.rise / curve.bend, window.width(), window.low);
    T radius = T(0.125) * window.width();
    for (int round = 0; round < 3; ++round, radius = radius * T(0.0625)) {
      const T centre = inside(top, radius);
      const T left = look_at(centre - radius);
      const T middle = look_at(centre);
      const T right = look_at(centre + radius);
      const T shift = T(0.5) * (right - left) / ((middle - left) + (middle - right));
      top = covey::fma(covey::select(covey::abs(shift) < T(16), shift, T(0)), radius, centre);
    }
    look_at(inside(top, T(0)));
  }

  /// Gander and Gautschi's pair of rules, of orders 6 and 10.
  template <class Path>
  KOKKOS_FUNCTION Mask integrate(Path& path, const Step<T>& step, const Window<T>& window, const Mask& open,
                                 const Mask& may_shrink) {
    constexpr double outer_node = 0.091751709536136983;
    evaluate(path, step, window.at(outer_node), 4);
    evaluate(path, step, window.at(1 - outer_node), 5);
    evaluate(path, step, window.at(0.5), 6);
    const auto ends = [&](int r) { return value(0, r) + value(3, r); };
    const auto inner = [&](int r) { return value(1, r) + value(2, r); };
    const auto mean = [&](int r) {
      return T(11.0 / 420) * ends(r) + T(36.0 / 245) * (value(4, r) + value(5, r)) +
             T(125.0 / 588) * inner(r) + T(8.0 / 35) * value(6, r);
    };
    Mask is_too_wide = nowhere<T>();
    for (int r = 0; r < rules_.reduced_count; ++r) {
      if (!rules_.reduced[r].has_integral) continue;
      const T error = covey::abs(mean(r) - (T(1.0 / 12) * ends(r) + T(5.0 / 12) * inner(r)));
      T size(0);
      for (int node = 0; node < nodes; ++node) size = covey::max(size, covey::abs(value(node, r)));
      // Measured against the whole step, so that a jump is closed in on and then passed.
      const T allowed = covey::fma(T(16 * epsilon), size, control_.unit(size));
      is_too_wide = is_too_wide || error * window.width() > allowed;
    }
    is_too_wide = open && may_shrink && is_too_wide;
    for (int r = 0; r < rules_.reduced_count; ++r) {
      T& sum = total(r, integral_row);
      set_where(open && !is_too_wide, sum, covey::fma(step.from.h * window.width(), mean(r), sum));
    }
    return is_too_wide;
  }

  const System& system_;
  const Rules& rules_;
  const StepControl<Real>& control_;
  Lanes<System>& lanes_;
  Rows<T, nodes * System::known_helpers> points_;  ///< the helpers at each node of a window
};

}  // namespace covey::stepwise
