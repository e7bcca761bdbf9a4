#pragma once

#include "covey/detail/kernels/stepwise/noisy_conditions.hpp"

namespace covey::stepwise {

/// Steps with noise. A step is taken in pieces where an instant or a switch in time splits it, where it would
/// be unstable, and where it would leave the domain or pass a pole. The pieces follow one path, and their
/// noise adds up to that of the whole step.
template <class System>
class NoisySteps {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION NoisySteps(const System& system, const Rules& rules, Lanes<System>& lanes,
                             Increments<System>& increments, Arena<T>& arena)
      : conditions(system, rules, lanes, increments, arena),
        system_(system),
        lanes_(lanes),
        increments_(increments),
        spent_(arena, processes()),
        spending_(arena, processes()),
        scales_(arena, processes()),
        normals_(arena, system.features().normals()),
        visited_(arena, processes() > 0 ? system.states() : 0),
        probed_(arena, processes() > 0 ? system.states() : 0) {}

  /// Whether the lanes' next steps must not be whole.
  KOKKOS_FUNCTION Mask are_too_fast() {
    return !quiet::is_stable(pace_at(lanes_.now(false), lanes_.y).squared_rate, lanes_.size);
  }

  /// In place of StepPath::take. It may shorten the step, and leaves `active` false where it must be tried
  /// again.
  template <class Path>
  COVEY_CALLED_FUNCTION void take(Path& path, Step<T>& step, Mask& active) {
    increments_.set_length(step.from.h);
    const Pace at_start = pace_at(step.from.t, step.from.y);
    const T longest = longest_piece(at_start.squared_rate, active);
    const T boundary = covey::floor(lanes_.part / (longest * lanes_.size) + T(1.0 + 1.0 / 64)) * longest;
    shorten(step, boundary < T(1), covey::fma(boundary, lanes_.size, -lanes_.part));
    margin_ = T(0);
    if (const Mask flips = active && at_start.flips; covey::any_of(flips)) land_on_switch(step, flips);
    draw(step, active);
    const StepStart<T> from = set_length(step, T(1));
    for (int p = 0; p < processes(); ++p) spending_[p] = increments_.normal(p);
    advance(from, step.end_time, path.end, active);
    if (covey::any_of(at_start.is_bounded)) keep_noise_inside(from, step.end_time, path.end, active);

    const Pace at_end = pace_at(step.end_time - margin_, path.end);
    const Mask is_finest = longest <= T(finest);
    const Mask fails = active && !is_sound(step, path.end, at_start, at_end);
    if (const Mask is_last = fails && is_finest; covey::any_of(is_last)) {
      stop_at_edge(step, path.end, is_last && is_nan(at_end.squared_rate));
      turn_back(from, path.end, is_last && !is_nan(at_end.squared_rate) && at_start.side != at_end.side);
    }
    set_where(active, lanes_.longest_piece, covey::select(fails && !is_finest, T(0.5), T(2)) * longest);
    active = active && (is_finest || !fails);
    conditions.keep_walls(active);
    if (system_.features().conditions > 0)
      mirror_those_that_touch(from, step.end_time, path.end, active && !fails);
    for (int k = 0; k < system_.features().normals(); ++k)
      normals_[k] = increments_.input(first_normal_input + k);
    increments_.clear();
    path.close_straight(step);
  }

  /// Comes after the search for roots. `is_whole` is where the step is over.
  KOKKOS_FUNCTION void keep(const Step<T>& step, const Mask& accepted, const Mask& is_whole) {
    set_where(is_whole, lanes_.longest_piece, T(1));
    if (!covey::any_of(accepted && !is_whole)) return;
    const T scale = covey::min(step.cut, T(1)) * covey::sqrt(step.from.h / lanes_.size);
    for (int p = 0; p < processes(); ++p)
      set_where(accepted, spent_[p], covey::fma(scale, spending_[p], spent_[p]));
  }

  /// Moves a state from the piece's straight line to its path.
  COVEY_CALLED_FUNCTION void put_on_path(const Step<T>& step, const T& theta, Mask where, T* y) {
    const T share = step.from.h / lanes_.size;
    where = where && step.cut > T(1) && covey::min(theta, T(1) - theta) * share > T(finest / 8);
    if (!covey::any_of(where)) return;
    const T first = covey::select(where, lanes_.part / lanes_.size, T(0));
    const auto bridge_at = [&](int p, const T& part) {
      return increments_.wiener.bridge_at(p, covey::select(where, covey::fma(part, share, first), T(0)));
    };
    where = where && visit(step, theta, [&](int p) {
              const T line = (T(1) - theta) * bridge_at(p, T(0)) + theta * bridge_at(p, T(1));
              return (bridge_at(p, theta) - line) / covey::sqrt(share);
            });
    for (int k = 0; k < system_.states(); ++k) set_where(where, y[k], visited_[k]);
  }

  /// Takes the method's own step to `theta`, with each process `offset(p)` standard deviations of the piece
  /// from its straight line. Returns where the piece can get there, and leaves the state in `visited`.
  template <class Offset>
  KOKKOS_FUNCTION Mask visit(const Step<T>& step, const T& theta, Offset offset) {
    for (int k = 0; k < system_.features().normals(); ++k)
      increments_.input(first_normal_input + k) = normals_[k];
    for (int p = 0; p < processes(); ++p)
      increments_.normal(p) = covey::fma(theta, increments_.normal(p), offset(p)) / covey::sqrt(theta);
    increments_.advance(set_length(step, theta), visited_);
    increments_.clear();
    const T t = step.time_at(theta);
    conditions.reflect(t, visited_);
    return all_finite<T>(visited_, system_.own_states()) && is_in_domain(t, visited_) &&
           conditions.share_before_root(t, visited_) > T(1);
  }
  KOKKOS_FORCEINLINE_FUNCTION const T* visited() { return visited_; }

  NoisyConditions<System> conditions;

 private:
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  static constexpr double finest = 1.0 / (1 << Wiener<System>::depth);

  /// See PaceRow.
  struct Pace {
    T squared_rate, side;
    Mask flips, is_bounded;
  };

  KOKKOS_FORCEINLINE_FUNCTION int processes() const { return increments_.processes(); }

  KOKKOS_FUNCTION Pace pace_at(const T& t, const T* y) {
    T rows[pace_rows] = {};
    call<Function::pace>(system_, t, y, lanes_.constants, rows);
    return {rows[rate_row], rows[side_row], rows[flips_row] > T(0), rows[bounded_row] > T(0)};
  }
  KOKKOS_FUNCTION Mask is_in_domain(const T& t, const T* y) { return !is_nan(pace_at(t, y).squared_rate); }

  /// A step that is too fast gets pieces in which it is accurate too, and not merely stable.
  KOKKOS_FUNCTION T longest_piece(const T& squared_rate, const Mask& active) {
    T longest = covey::min(lanes_.longest_piece, T(1));
    for (Mask open = active && !is_nan(squared_rate) && !quiet::is_stable(squared_rate, lanes_.size); true;) {
      open = open && longest > T(finest) && !quiet::is_stable(squared_rate, T(4) * longest * lanes_.size);
      if (!covey::any_of(open)) return longest;
      set_where(open, longest, T(0.5) * longest);
    }
  }

  KOKKOS_FUNCTION void shorten(Step<T>& step, Mask where, const T& h) const {
    where = where && covey::abs(h) < covey::abs(step.from.h);
    set_where(where, step.from.h, h);
    set_where(where, step.reached, covey::fma(lanes_.offset, lanes_.size, lanes_.part + h));
    set_where(where, step.end_time, step.base + (lanes_.part + h));
  }

  /// Ends the piece at its first switch in time, by bisection. The method then sees the time a `margin_`
  /// inside both ends, so a switch at either of them is on its proper side however that rounds.
  KOKKOS_FUNCTION void land_on_switch(Step<T>& step, const Mask& flips) {
    const T rounding = T(4 * epsilon) * (covey::abs(step.from.t) + covey::abs(lanes_.size));
    set_where(flips && covey::abs(step.from.h) > T(4) * rounding, margin_, lanes_.direction * rounding);
    const auto flips_before = [&](const T& length) {
      increments_.input(length_input) = length - margin_;
      return pace_at(step.from.t + margin_, step.from.y).flips;
    };
    T low = margin_;
    T high = step.from.h - margin_;
    const Mask lands = margin_ != T(0) && flips_before(high);
    for (Mask open = lands; covey::any_of(open);) {
      const T middle = T(0.5) * (low + high);
      const Mask is_past = flips_before(middle);
      set_where(open && is_past, high, middle);
      set_where(open && !is_past, low, middle);
      open = open && covey::abs(high - low) > T(0.25) * rounding;
    }
    shorten(step, lands, high);
  }

  /// Sets the StepInputs' length for a share of the piece.
  KOKKOS_FUNCTION StepStart<T> set_length(const Step<T>& step, const T& theta) {
    const T h = theta * step.from.h;
    increments_.set_length(h);
    increments_.input(length_input) = covey::fma(T(-2) * theta, margin_, h);
    return {step.from.t + margin_, h, step.from.y, step.from.constants};
  }

  /// A piece gets its share of the noise that the step has left, and the bridge's rise across it.
  KOKKOS_FUNCTION void draw(const Step<T>& step, const Mask& active) {
    Wiener<System>& wiener = increments_.wiener;
    wiener.draw_step(0, &increments_.normal(0));
    for (int p = 0; p < processes(); ++p) set_where(lanes_.pieces == T(0), spent_[p], T(0));
    const Mask is_piece = active && step.from.h != lanes_.size;
    if (!covey::any_of(is_piece)) return;
    const T left = lanes_.size - lanes_.part;
    const Mask ends_early = is_piece && step.from.h != left;
    const T share = step.from.h / lanes_.size;
    const T first = covey::select(ends_early, lanes_.part / lanes_.size, T(0));
    const T last = covey::select(ends_early, first + share, T(0));
    for (int p = 0; p < processes(); ++p) {
      const T at_first = wiener.bridge_at(p, first);
      const T rise = covey::fma(step.from.h / left, increments_.normal(p) - spent_[p] + at_first,
                                wiener.bridge_at(p, last) - at_first);
      set_where(is_piece, increments_.normal(p),
                covey::select(share > T(0), rise / covey::sqrt(share), T(0)));
      if (increments_.normals_each() == 2)
        set_where(is_piece, increments_.normal(p, 1), wiener.draw_slope_of_piece(p));
    }
  }

  KOKKOS_FUNCTION void advance(const StepStart<T>& from, const T& end_time, T* end, const Mask& active) {
    increments_.advance(from, end);
    conditions.reflect_at_walls(from, end_time, end, active);
  }

  /// Whether a root cuts the way to this point short while it is still in the domain, and on its side of any
  /// pole.
  KOKKOS_FUNCTION Mask is_cut_in_time(const StepStart<T>& from, const T& t, const T* y) {
    const T share = T(0.999) * conditions.share_before_root(t, y);
    if (!covey::any_of(share < T(1))) return nowhere<T>();
    for (int k = 0; k < system_.states(); ++k) probed_[k] = covey::fma(share, y[k] - from.y[k], from.y[k]);
    const Pace at_root = pace_at(t, probed_);
    return share < T(1) && !is_nan(at_root.squared_rate) && at_root.side == pace_at(t, from.y).side;
  }

  /// Where roots keep following each other at once, other noise must get the path away from them.
  KOKKOS_FUNCTION Mask is_sound(const Step<T>& step, const T* end, const Pace& at_start, const Pace& at_end) {
    const Mask is_inside = !is_nan(at_end.squared_rate) && at_start.side == at_end.side;
    Mask can_end = is_inside && quiet::is_stable(at_end.squared_rate, T(0.5) * step.from.h);
    if (covey::any_of(!is_inside))
      can_end = can_end || (!is_inside && is_cut_in_time(step.from, step.end_time, end));
    if (system_.features().events > 0)
      can_end = can_end && lanes_.memory[system_.features().mark(crowding_row)] < T(4);
    return can_end && all_finite<T>(end, system_.own_states());
  }

  /// Shrinks the noise of a piece until it stays in the domain with either sign. That keeps the mean exact.
  /// To halve such a piece would not: it would look ahead at the noise, and follow only the paths that go
  /// down.
  COVEY_CALLED_FUNCTION void keep_noise_inside(const StepStart<T>& from, const T& end_time, T* end,
                                               const Mask& active) {
    constexpr int rounds = 20;
    for (int k = 0; k < system_.features().normals(); ++k)
      normals_[k] = increments_.input(first_normal_input + k);
    const auto fits = [&](const T& scale) {
      for (int p = 0; p < processes(); ++p) scales_[p] = scale;
      return fits_both_ways(from, end_time);
    };
    Mask where = active && !fits(T(1));
    if (covey::any_of(where)) where = where && fits(T(0));
    T inside(0);
    T width(0.5);
    for (int round = 0; round < rounds && covey::any_of(where); ++round, width = T(0.5) * width)
      set_where(fits(inside + width), inside, inside + width);
    for (int p = 0; p < processes(); ++p) scales_[p] = covey::select(where, inside, T(1));
    if (!covey::any_of(where)) return scale_noise(T(1));
    for (int p = 0; p < processes() && processes() > 1; ++p) {
      scales_[p] = T(1);
      set_where(where && !fits_both_ways(from, end_time), scales_[p], inside);
    }
    scale_noise(T(1));
    advance(from, end_time, end, active);
    // The bisection leaves a trace of a state that has reached 0, and may be absorbed there.
    for (int k = 0; k < system_.own_states(); ++k) {
      const T trace = end[k];
      const Mask has_run_out = where && covey::abs(trace) * covey::max(inside, T(1e-3)) <
                                            T(4.0 / (1 << rounds)) * covey::abs(from.y[k]);
      if (!covey::any_of(has_run_out)) continue;
      set_where(has_run_out, end[k], T(0));
      set_where(!is_in_domain(end_time, end), end[k], trace);
    }
  }

  KOKKOS_FUNCTION void scale_noise(const T& sign) {
    for (int k = 0; k < system_.features().normals(); ++k)
      increments_.input(first_normal_input + k) =
          sign * scales_[k / increments_.normals_each()] * normals_[k];
  }

  KOKKOS_FUNCTION Mask fits_both_ways(const StepStart<T>& from, const T& t) {
    Mask fits = !nowhere<T>();
    for (int sign = -1; sign <= 1; sign += 2) {
      scale_noise(T(sign));
      increments_.advance(from, visited_);
      conditions.reflect(t, visited_);
      const Mask is_inside = is_in_domain(t, visited_);
      if (covey::any_of(!is_inside)) fits = fits && (is_inside || is_cut_in_time(from, t, visited_));
    }
    return fits;
  }

  /// This is the last resort, for a piece that cannot be split and still passes a pole.
  KOKKOS_FUNCTION void turn_back(const StepStart<T>& from, T* end, const Mask& where) {
    for (int p = 0; p < processes(); ++p) set_where(where, increments_.normal(p), -increments_.normal(p));
    increments_.advance(from, visited_);
    for (int k = 0; k < system_.states(); ++k) set_where(where, end[k], visited_[k]);
  }

  /// The path goes on to its own end after the root, so this noise counts as spent.
  KOKKOS_FUNCTION void mirror_those_that_touch(const StepStart<T>& from, const T& end_time, T* end,
                                               const Mask& active) {
    for (int p = 0; p < processes(); ++p) normals_[p] = increments_.normal(p);
    const Mask touches = conditions.mirror_those_that_touch(active);
    if (!covey::any_of(touches)) return;
    increments_.advance(from, visited_);
    conditions.reflect(end_time, visited_);
    for (int k = 0; k < system_.states(); ++k) set_where(touches, end[k], visited_[k]);
    for (int p = 0; p < processes(); ++p) spending_[p] = spending_[p] + (increments_.normal(p) - normals_[p]);
  }

  /// The states that the drift of the shortest piece still takes out of the domain stop at its edge. One that
  /// is there already really leaves, and is let go.
  COVEY_CALLED_FUNCTION void stop_at_edge(const Step<T>& step, T* end, Mask where) {
    const T* start = step.from.y;
    const auto is_inside_at = [&](const T& theta) {
      for (int k = 0; k < system_.own_states(); ++k)
        visited_[k] = covey::fma(theta, end[k] - start[k], start[k]);
      return is_in_domain(step.end_time, visited_);
    };
    T inside(0);
    T width(0.5);
    for (int round = 0; round < std::numeric_limits<Real>::digits; ++round, width = T(0.5) * width)
      set_where(is_inside_at(inside + width), inside, inside + width);
    where = where && is_inside_at(inside);
    for (int k = 0; k < system_.own_states(); ++k) {
      const auto try_value = [&](const T& value) {
        const T before = visited_[k];
        visited_[k] = value;
        set_where(!is_in_domain(step.end_time, visited_), visited_[k], before);
      };
      try_value(covey::select(covey::min(start[k], end[k]) < T(0) && covey::max(start[k], end[k]) > T(0),
                              T(0), visited_[k]));
      try_value(end[k]);
      where = where && (visited_[k] == end[k] || visited_[k] != start[k]);
    }
    for (int k = 0; k < system_.own_states(); ++k) set_where(where, end[k], visited_[k]);
  }

  const System& system_;
  Lanes<System>& lanes_;
  Increments<System>& increments_;
  /// For each process: the noise of the step's earlier pieces, in the step's units, and the piece's normal.
  Rows<T, System::known_processes> spent_, spending_;
  Rows<T, System::known_processes> scales_;                               ///< see keep_noise_inside
  Rows<T, known_with_noise<System>(System::known_step_inputs)> normals_;  ///< with which the piece was taken
  Rows<T, known_with_noise<System>(System::known_states)> visited_, probed_;
  T margin_{0};
};

}  // namespace covey::stepwise
