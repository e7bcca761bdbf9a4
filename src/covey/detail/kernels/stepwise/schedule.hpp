#pragma once

#include "covey/detail/kernels/stepwise/lanes.hpp"
#include "covey/detail/kernels/stepwise/rules.hpp"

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
      : system_(system),
        rules_(rules),
        lanes_(lanes),
        distances_(arena, events() + schedule_rows),
        nearest_in_block_(arena, blocks()),
        due_in_block_(arena, blocks()) {}

  /// Sets the lanes' `next_instant` and `next_switch`, after any is loaded.
  KOKKOS_FUNCTION void plan() {
    for (int block = 0; block < blocks(); ++block) measure_block(block);
    plan_after_instant();
  }

  /// The same, where `pass` has kept the blocks up to date.
  KOKKOS_FUNCTION void plan_after_instant() {
    measure();
    T nearest = blocks() > 0 ? T(HUGE_VAL) : nearest_of(0, events());
    for (int block = 0; block < blocks(); ++block) nearest = covey::min(nearest, nearest_in_block_[block]);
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
    plan();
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
          measure_event(event);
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
    measure_event(event);
  }

  /// The first event from this one on that may be due, passing over whole blocks in which none is.
  KOKKOS_FORCEINLINE_FUNCTION int next_candidate(int event, const Mask& where) {
    while (blocks() > 0 && event < events() && event % events_in_block == 0 &&
           !covey::any_of(where && has_come(due_in_block_[event / events_in_block])))
      event += events_in_block;
    return event;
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

  /// 0 unless the model has code for each block of events.
  KOKKOS_FORCEINLINE_FUNCTION int blocks() const {
    if constexpr (System::known_events < 0)
      return system_.shape().has_event_blocks ? divide_up(events(), events_in_block) : 0;
    return 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION T nearest_of(int first, int end) {
    T nearest(HUGE_VAL);
    for (int event = first; event < end; ++event) {
      if (rules_.events[event].condition < 0) nearest = covey::min(nearest, distances_[event]);
    }
    return nearest;
  }

  KOKKOS_FORCEINLINE_FUNCTION void turn_into_distances(int first, int end) {
    for (int k = first; k < end; ++k) distances_[k] = lanes_.direction * (distances_[k] - lanes_.origin);
    // A backward run has passed the first of the list.
    for (int event = first; event < Kokkos::min(end, events()); ++event)
      set_where(position(event) < T(0), distances_[event], T(HUGE_VAL));
  }

  /// All that lies in no block.
  KOKKOS_FUNCTION void measure() {
    call<Function::schedule>(system_, lanes_.memory + system_.features().position(0), lanes_.y,
                             lanes_.constants, distances_);
    turn_into_distances(blocks() > 0 ? events() : 0, events() + schedule_rows);
  }

  KOKKOS_FUNCTION void measure_block([[maybe_unused]] int block) {
    if constexpr (System::known_events < 0) {
      call_for_event<Function::schedule>(system_, block * events_in_block,
                                         lanes_.memory + system_.features().position(0), lanes_.y,
                                         lanes_.constants, distances_);
      const int first = block * events_in_block;
      const int end = Kokkos::min(first + events_in_block, events());
      turn_into_distances(first, end);
      T due = nearest_in_block_[block] = nearest_of(first, end);
      for (int event = first; event < end; ++event) {
        if (rules_.events[event].condition >= 0) due = T(-HUGE_VAL);
        set_where(has_no_time(event), due, T(-HUGE_VAL));
      }
      due_in_block_[block] = due;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void measure_event(int event) {
    if (blocks() > 0) return measure_block(event / events_in_block);
    measure();
  }

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
  /// From the origin, along the direction of the run.
  Rows<T, System::known_schedule> distances_;
  /// The least distance of each block. In the second, an event without a known time counts as long overdue.
  Rows<T, (System::known_events < 0 ? -1 : 0)> nearest_in_block_, due_in_block_;
};

}  // namespace covey::stepwise
