#pragma once

#include "covey/kernels/stepwise/lanes.hpp"
#include "covey/kernels/stepwise/rules.hpp"

namespace covey::stepwise {

/// The instants whose times are known beforehand: scheduled events, the start of the reductions, and switches
/// that depend on the time alone. Each lane holds its position in each event's list of times.
template <class System>
class Schedule {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION Schedule(const System& system, const Rules& rules, Lanes<System>& lanes, Arena<T>& arena)
      : system_(system), rules_(rules), lanes_(lanes), distances_(arena, events() + schedule_rows) {}

  /// Sets the lanes' `next_instant` and `next_switch`.
  KOKKOS_FUNCTION void plan() {
    measure();
    T nearest(HUGE_VAL);
    for (int event = 0; event < events(); ++event) {
      if (rules_.events[event].condition < 0) nearest = covey::min(nearest, distances_[event]);
    }
    if (rules_.reduced_count > 0)
      set_where(awaits_reductions(), nearest, covey::min(nearest, rest(from_row)));
    lanes_.next_instant = nearest;
    // A little beyond it, so that the step holds the root however that rounds.
    const T ahead = covey::select(lanes_.direction > T(0), rest(next_switch_row), rest(previous_switch_row));
    lanes_.next_switch = covey::fma(T(4 * epsilon), covey::abs(ahead) + covey::abs(lanes_.origin), ahead);
  }

  /// Puts new samples at their first firings. Those before t0 are passed over, by bisection.
  KOKKOS_FUNCTION void seek_start(const Mask& where) {
    const Mask is_backward = where && lanes_.direction < T(0);
    measure();
    for (int event = 0; event < events(); ++event) {
      if (rules_.events[event].condition >= 0) continue;
      const auto is_earlier = [&] {
        const T time = lanes_.direction * distances_[event];
        const T slack = T(2 * epsilon) * covey::abs(lanes_.origin);
        return where && (time < -slack || (is_backward && time <= slack));
      };
      T& at = position(event);
      const Mask skips = is_earlier();
      if (covey::any_of(skips)) {
        for (int bit = std::numeric_limits<Real>::digits - 2; bit >= 0; --bit) {
          const auto stride = static_cast<Real>(std::int64_t{1} << bit);
          set_where(skips, at, at + T(stride));
          measure();
          set_where(skips && !is_earlier(), at, at - T(stride));
        }
      }
      set_where(skips, at, at + T(1));
      set_where(is_backward, at, at - T(1));
    }
    plan();
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask is_due(int event) { return has_come(distances_[event]); }
  KOKKOS_FORCEINLINE_FUNCTION Mask has_no_time(int event) { return is_nan(distances_[event]); }

  KOKKOS_FORCEINLINE_FUNCTION Mask starts_reductions() {
    return awaits_reductions() && (has_come(rest(from_row)) || is_nan(rest(from_row)));
  }

  /// Where they start at `from`, rather than at a t0 that lies after it.
  KOKKOS_FORCEINLINE_FUNCTION Mask reduces_from_given_time() { return rest(from_row) >= T(0); }

  KOKKOS_FUNCTION void pass(int event, const Mask& where) {
    set_where(where, position(event), position(event) + lanes_.direction);
    measure();
  }

 private:
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();

  KOKKOS_FORCEINLINE_FUNCTION int events() const { return system_.features().events; }
  KOKKOS_FORCEINLINE_FUNCTION T& position(int event) {
    return lanes_.memory[system_.features().position(event)];
  }
  KOKKOS_FORCEINLINE_FUNCTION const T& rest(ScheduleRow row) { return distances_[events() + row]; }

  KOKKOS_FORCEINLINE_FUNCTION Mask awaits_reductions() {
    return is_nan(lanes_.memory[system_.features().mark(reduced_from_row)]);
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask has_come(const T& distance) const {
    return lanes_.or_just_short_of(distance) <= lanes_.direction * lanes_.elapsed;
  }

  KOKKOS_FUNCTION void measure() {
    system_.code().schedule(lanes_.memory + system_.features().position(0), lanes_.y, lanes_.constants,
                            distances_);
    for (int k = 0; k < events() + schedule_rows; ++k)
      distances_[k] = lanes_.direction * (distances_[k] - lanes_.origin);
    // A backward run has passed the first of the list.
    for (int event = 0; event < events(); ++event)
      set_where(position(event) < T(0), distances_[event], T(HUGE_VAL));
  }

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
  /// From the origin, along the direction of the run.
  Rows<T, System::known_schedule> distances_;
};

}  // namespace covey::stepwise
