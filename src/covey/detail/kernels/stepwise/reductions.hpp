#pragma once

#include "covey/detail/kernels/stepwise/helper_values.hpp"
#include "covey/detail/kernels/stepwise/noisy_steps.hpp"
#include "covey/detail/kernels/stepwise/reduction_tangents.hpp"
#include "covey/detail/kernels/stepwise/tolerances.hpp"
#include "covey/detail/methods/step_path.hpp"
#include "covey/detail/methods/window.hpp"

namespace covey::stepwise {

/// The extremes and integrals of helpers, from each step's interpolant.
template <class System>
class Reductions {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION Reductions(const System& system, const Rules& rules, Tolerances<System>& tolerances,
                             HelperValues<System>& helpers, Lanes<System>& lanes, Arena<T>& arena)
      : system_(system),
        rules_(rules),
        tolerances_(tolerances),
        helpers_(helpers),
        lanes_(lanes),
        tangents_(system, rules, lanes),
        points_(arena, nodes * point_rows()) {}

  KOKKOS_FORCEINLINE_FUNCTION bool exist() const {
    return system_.features().helpers > 0 && rules_.reduced_count > 0;
  }
  KOKKOS_FORCEINLINE_FUNCTION Mask have_started() { return from() == from(); }

  /// `when` is the time and then its shifts, here and below.
  KOKKOS_FUNCTION void start(const Mask& where, const T* when) {
    set_where(where, from(), *when);
    for (int r = 0; r < rules_.reduced_count; ++r) {
      set_where(where, total(r, greatest_row), T(-HUGE_VAL));
      set_where(where, total(r, least_row), T(HUGE_VAL));
    }
    if (!has_tangents()) return;
    evaluate_lanes(*when, 0);
    tangents_.start(where, point(0), when + 1);
  }

  /// Takes in the values after an instant.
  KOKKOS_FUNCTION void note_instant(const Mask& here, const T& now) {
    evaluate_lanes(now, 1);
    for (int r = 0; r < rules_.reduced_count; ++r) note(r, here && have_started(), now, 1);
  }

  /// For the tangents, these two go around each change at an instant.
  KOKKOS_FUNCTION void before_change(const Mask& where, const T* when) {
    evaluate_lanes(*when, 0);
    pin_extremes(where && have_started(), when, 0);
  }

  KOKKOS_FUNCTION void after_change(const Mask& where, const T* when) {
    evaluate_lanes(*when, 1);
    pin_extremes(where && have_started(), when, 1);
    for (int r = 0; r < rules_.reduced_count; ++r)
      tangents_.move_bound(r, where && have_started(), value(0, r) - value(1, r), when + 1);
  }

  /// These two go around a change that is taken back, at the very start. No extreme lies before it.
  KOKKOS_FUNCTION void before_going_back(const T* when) { evaluate_lanes(*when, 1); }

  KOKKOS_FUNCTION void after_going_back(const Mask& where, const T* when) {
    evaluate_lanes(*when, 0);
    for (int r = 0; r < rules_.reduced_count; ++r)
      tangents_.move_bound(r, where && have_started(), value(0, r) - value(1, r), when + 1);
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
      const Mask matters = where && shape(r).wander() > tolerances_.unit(covey::abs(value(0, r)));
      set_where(matters, least, covey::min(least, shape(r).squared_growth(T(0))));
    }
    bool is_whole = true;
    if (has_extremes) is_whole = march<Pass::extremes>(path, step, where, whole, true);
    if (has_integrals) march<Pass::integrals>(path, step, where, whole, is_whole);
    return covey::abs(step.from.h) * whole.high * covey::sqrt(least);
  }

  /// With noise, the extremes between the ends of a piece are those of a Brownian bridge.
  template <class Path>
  COVEY_CALLED_FUNCTION void note_excursions(Path& path, const Step<T>& step, const Mask& where,
                                             Increments<System>& increments, NoisySteps<System>& noisy) {
    evaluate(path, step, T(0), 0);
    evaluate(path, step, T(1), 3);
    for (int r = 0; r < rules_.reduced_count; ++r) {
      const Mask is_open = where && step.cut > T(1);
      if (rules_.reduced[r].has_greatest) note_excursion(r, 1, step, is_open, increments, noisy);
      if (rules_.reduced[r].has_least) note_excursion(r, -1, step, is_open, increments, noisy);
    }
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
  KOKKOS_FORCEINLINE_FUNCTION bool has_tangents() const { return system_.directions() > 0; }
  KOKKOS_FORCEINLINE_FUNCTION int point_rows() const {
    return system_.features().helper_rows(system_.directions());
  }
  KOKKOS_FORCEINLINE_FUNCTION T* point(int node) { return points_ + node * point_rows(); }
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
    helpers_.evaluate(step.time_at(theta), path.at(step, theta), step.from.constants, point(node));
  }

  template <class Path>
  KOKKOS_FUNCTION void evaluate_corners(Path& path, const Step<T>& step, const Window<T>& window) {
    for (int node = 0; node < 4; ++node) evaluate(path, step, corner(window, node), node);
  }

  KOKKOS_FORCEINLINE_FUNCTION void evaluate_lanes(const T& now, int node) {
    helpers_.evaluate(now, lanes_.y, lanes_.constants, point(node));
  }

  /// A NaN stays, so that no extreme is given for a helper that left its domain.
  KOKKOS_FORCEINLINE_FUNCTION void note(int r, const Mask& where, const T& time, int node) {
    const T& seen = value(node, r);
    const Mask is_greater = where && (seen > total(r, greatest_row) || is_nan(seen));
    const Mask is_less = where && (seen < total(r, least_row) || is_nan(seen));
    set_where(is_greater, total(r, greatest_row), seen);
    set_where(is_greater, total(r, greatest_time_row), time);
    set_where(is_less, total(r, least_row), seen);
    set_where(is_less, total(r, least_time_row), time);
    if (!has_tangents()) return;
    tangents_.take(r, greatest_row, is_greater, point(node));
    tangents_.take(r, least_row, is_less, point(node));
  }

  KOKKOS_FUNCTION void pin_extremes(const Mask& where, const T* when, int node) {
    for (int r = 0; r < rules_.reduced_count; ++r) {
      const auto pin = [&](Total extreme, Total time) {
        const Mask is_here = where && total(r, time) == *when && total(r, extreme) == value(node, r);
        tangents_.pin(r, extreme, is_here, point(node), when + 1);
      };
      pin(greatest_row, greatest_time_row);
      pin(least_row, least_time_row);
    }
  }

  /// The helper is evaluated at a state that the path can reach, so no extreme lies beyond a wall or outside
  /// the helper's own range.
  KOKKOS_FUNCTION void note_excursion(int r, int sign, const Step<T>& step, Mask open,
                                      Increments<System>& increments, NoisySteps<System>& noisy) {
    const int conditions = system_.features().conditions;
    const T* diffusion = noisy.conditions.diffusion(conditions + r);
    const T variance = increments.variance_of(diffusion);
    const T first = T(sign) * value(0, r);
    const T last = T(sign) * value(3, r);
    const T record = T(sign) * total(r, sign > 0 ? greatest_row : least_row);
    open = open && !quiet::has_not_touched(record - first, record - last, variance);
    if (!covey::any_of(open)) return;
    const T drawn = increments.wiener.draw_for_bridge(conditions + 2 * r + (sign > 0 ? 0 : 1));
    const T rise = last - first;
    const T there_and_back = covey::sqrt(covey::fma(T(2) * variance, drawn, rise * rise));
    const T height = T(0.5) * (rise + there_and_back);
    const T theta = height / there_and_back;
    T reach = T(sign) * (height - theta * rise) / variance;
    open = open && first + height > record && theta > T(0) && theta < T(1);
    for (int round = 0; round < 6 && covey::any_of(open); ++round, reach = T(0.5) * reach) {
      const Mask is_reached = open && noisy.visit(step, theta, [&](int p) { return reach * diffusion[p]; });
      helpers_.evaluate(step.time_at(theta), noisy.visited(), step.from.constants, point(1));
      const Mask counts = is_reached && !is_nan(value(1, r));
      note(r, counts, step.time_at(theta), 1);
      open = open && !counts;
    }
  }

  /// For a helper that may have corners, whose extremes are found by ever narrower windows.
  KOKKOS_FUNCTION void note_turns(const Step<T>& step, const Window<T>& window, int r, const Mask& open) {
    if (!has_tangents() || rules_.reduced[r].form != Form::any) return;
    const T early = lanes_.direction * tangents_.rate(point(0), r);
    const T late = lanes_.direction * tangents_.rate(point(3), r);
    const auto holds = [&](Total time) {
      return open &&
             (total(r, time) - step.time_at(window.low)) * (total(r, time) - step.time_at(window.high)) <=
                 T(0);
    };
    tangents_.turn(r, greatest_row, holds(greatest_time_row) && early > T(0) && late <= T(0), point(0),
                   point(3));
    tangents_.turn(r, least_row, holds(least_time_row) && early < T(0) && late >= T(0), point(0), point(3));
  }

  enum class Pass : std::uint8_t { extremes, integrals };

  /// Has a pass take the step a window at a time. The pass returns where a window was too wide, unless that
  /// is the last chance. Returns whether the points are still those of the whole.
  template <Pass Which, class Path>
  KOKKOS_FUNCTION bool march(Path& path, const Step<T>& step, Mask open, const Window<T>& whole,
                             bool has_corners) {
    Window<T> window = whole;
    int turn = 0;
    for (; covey::any_of(open); ++turn) {
      if (turn > 0 || !has_corners) evaluate_corners(path, step, window);
      const Mask may_shrink =
          turn < most_windows ? window.width() > T(16 * epsilon) * whole.high : nowhere<T>();
      const Mask is_too_wide = Which == Pass::extremes ? scan_extremes(path, step, window, open, may_shrink)
                                                       : integrate(path, step, window, open, may_shrink);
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
      for (int node = 0; node < 4; ++node) note(r, open, step.time_at(corner(window, node)), node);
      note_turns(step, window, r, open);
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
    const auto look_at = [&](const T& theta, int node) {
      evaluate(path, step, theta, node);
      note(r, where, step.time_at(theta), node);
      return T(value(node, r));
    };
    const T greatest = total(r, greatest_row);
    const T least = total(r, least_row);
    const WindowShape<T> curve = shape(r);
    T top = covey::fma(T(0.5) + T(0.5) * curve.rise / curve.bend, window.width(), window.low);
    T radius = T(0.125) * window.width();
    for (int round = 0; round < 3; ++round, radius = radius * T(0.0625)) {
      const T centre = inside(top, radius);
      const T left = look_at(centre - radius, 4);
      const T middle = look_at(centre, 5);
      const T right = look_at(centre + radius, 6);
      const T shift = T(0.5) * (right - left) / ((middle - left) + (middle - right));
      top = covey::fma(covey::select(covey::abs(shift) < T(16), shift, T(0)), radius, centre);
    }
    look_at(inside(top, T(0)), 5);
    if (!has_tangents()) return;
    tangents_.turn(r, greatest_row, total(r, greatest_row) > greatest, point(4), point(6));
    tangents_.turn(r, least_row, total(r, least_row) < least, point(4), point(6));
  }

  /// Gander and Gautschi's pair of rules, of orders 6 and 10.
  template <class Path>
  KOKKOS_FUNCTION Mask integrate(Path& path, const Step<T>& step, const Window<T>& window, const Mask& open,
                                 const Mask& may_shrink) {
    constexpr double outer_node = 0.091751709536136983;
    evaluate(path, step, window.at(outer_node), 4);
    evaluate(path, step, window.at(1 - outer_node), 5);
    evaluate(path, step, window.at(0.5), 6);
    const auto ends = [&](int row) { return point(0)[row] + point(3)[row]; };
    const auto inner = [&](int row) { return point(1)[row] + point(2)[row]; };
    const auto mean = [&](int row) {
      return T(11.0 / 420) * ends(row) + T(36.0 / 245) * (point(4)[row] + point(5)[row]) +
             T(125.0 / 588) * inner(row) + T(8.0 / 35) * point(6)[row];
    };
    Mask is_too_wide = nowhere<T>();
    for (int r = 0; r < rules_.reduced_count; ++r) {
      if (!rules_.reduced[r].has_integral) continue;
      const int row = rules_.reduced[r].helper;
      const T error = covey::abs(mean(row) - (T(1.0 / 12) * ends(row) + T(5.0 / 12) * inner(row)));
      T size(0);
      for (int node = 0; node < nodes; ++node) size = covey::max(size, covey::abs(value(node, r)));
      // Measured against the whole step, so that a jump is closed in on and then passed.
      const T allowed = covey::fma(T(16 * epsilon), size, tolerances_.unit(size));
      is_too_wide = is_too_wide || error * window.width() > allowed;
    }
    is_too_wide = open && may_shrink && is_too_wide;
    for (int r = 0; r < rules_.reduced_count; ++r) {
      const auto add = [&](T& sum, int row) {
        set_where(open && !is_too_wide, sum, covey::fma(step.from.h * window.width(), mean(row), sum));
      };
      const int helper = rules_.reduced[r].helper;
      add(total(r, integral_row), helper);
      for (int d = 0; d < system_.directions(); ++d)
        add(tangents_.of_total(r, integral_row, d), system_.features().helper_tangent(helper, d));
    }
    return is_too_wide;
  }

  const System& system_;
  const Rules& rules_;
  Tolerances<System>& tolerances_;
  HelperValues<System>& helpers_;
  Lanes<System>& lanes_;
  ReductionTangents<System> tangents_;
  Rows<T, nodes * System::known_helper_rows> points_;  ///< the helpers at each node of a window
};

}  // namespace covey::stepwise
