#pragma once

#include "covey/kernels/kernels.hpp"
#include "covey/kernels/stepwise/lanes.hpp"
#include "covey/models/stops.hpp"
#include "covey/steppers/step_control.hpp"
#include "covey/steppers/timeline.hpp"

namespace covey::stepwise {

/// The planes of one batch and the settings of its run, and the way of a sample into a lane and out of it.
/// The arrays are in the device's memory.
template <class Real>
struct SampleIo {
  /// A View cannot hold bare pointers.
  struct Address {
    Real* data;
  };

  Timeline timeline;
  StepControl<Real> control;
  int state_count, tangent_count, parameter_count, stop_count, time_count;
  const Trigger* triggers;
  const double* times;
  /// The states, their tangents, the parameters, the stop values and the saved states.
  const Address* planes;
  std::int32_t* rejected;
  Real* step_size;
  Real* ideal_step;
  std::uint8_t* stop;
  std::int32_t* times_passed;

  /// Resets a sample for a new run. Returns 1 if that already ends it. One that asks for no steps still has
  /// to visit a lane, where its stop conditions are tested.
  KOKKOS_FUNCTION int start(int i) const {
    if (timeline.t_end != nullptr) timeline.requested[i] = timeline.request(i);
    bool is_usable = timeline.requested[i] >= 0 && is_finite(timeline.start_time(i));
    for (int k = 0; k < state_count; ++k) is_usable = is_usable && is_finite(state(k)[i]);
    for (int k = 0; k < parameter_count; ++k) is_usable = is_usable && !Kokkos::isnan(parameter(k)[i]);
    timeline.taken[i] = 0;
    timeline.status[i] = is_usable ? Status::running : Status::non_finite;
    if (timeline.elapsed != nullptr) timeline.elapsed[i] = 0;
    if (timeline.is_adaptive()) {
      rejected[i] = 0;
      step_size[i] = ideal_step[i] = 0;
    }
    if (stop_count > 0) stop[i] = 0;
    for (int k = 0; k < stop_count; ++k) stop_value(k)[i] = 0;
    if (time_count > 0) start_saving(i, is_usable);
    return is_usable ? 0 : 1;
  }

  /// Puts a sample in a lane, with room for at most `budget` attempts.
  template <class System>
  KOKKOS_FUNCTION void load(const System& system, int i, int budget, Lanes<System>& lanes, int lane) const {
    for (int k = 0; k < system.states(); ++k) set_lane(lanes.y[k], lane, state(k)[i]);
    for (int k = 0; k < system.parameters(); ++k) set_lane(lanes.parameters[k], lane, parameter(k)[i]);
    for (int k = 0; k < system.stops(); ++k) set_lane(lanes.stop_values[k], lane, stop_value(k)[i]);
    int allowed_steps = timeline.allowed_steps(i, Kokkos::min(budget, int{Timeline::block}));
    bool is_new = timeline.taken[i] == 0 && timeline.status[i] == Status::running;
    if (timeline.is_adaptive()) {
      set_lane(lanes.elapsed, lane, timeline.elapsed[i]);
      set_lane(lanes.span, lane, timeline.t_end[i] - timeline.start_time(i));
      set_lane(lanes.size, lane, step_size[i]);
      set_lane(lanes.ideal, lane, ideal_step[i]);
      is_new = is_new && rejected[i] == 0;
    } else {
      const Segment segment = timeline.segment(i, allowed_steps);
      allowed_steps = segment.steps;
      set_lane(lanes.size, lane, segment.h);
      set_lane(lanes.offset, lane, segment.offset);
    }
    set_lane(lanes.origin, lane, origin(i));
    if (time_count > 0) set_lane(lanes.next_save, lane, next_save(i));
    set_lane(lanes.is_new, lane, is_new ? 1 : 0);
    set_lane(lanes.allowed_steps, lane, allowed_steps);
    set_lane(lanes.accepted, lane, 0);
    set_lane(lanes.rejected, lane, 0);
    set_lane(lanes.outcome, lane, 0);
  }

  /// Writes a lane back to the planes, and returns the attempts that it has made.
  template <class System>
  KOKKOS_FUNCTION int store(const System& system, int i, Lanes<System>& lanes, int lane, Tally& tally) const {
    const auto count = [&](const auto& row) { return static_cast<int>(lane_of(row, lane)); };
    auto status = static_cast<Status>(count(lanes.outcome));
    for (int k = 0; k < system.states(); ++k) state(k)[i] = lane_of(lanes.y[k], lane);
    for (int k = 0; k < system.stops(); ++k) stop_value(k)[i] = lane_of(lanes.stop_values[k], lane);
    if (status == Status::stopped) stop[i] = static_cast<std::uint8_t>(count(lanes.stop));
    if (timeline.is_adaptive() || status == Status::stopped) {
      timeline.elapsed[i] = origin(i) - timeline.start_time(i) + lane_of(lanes.elapsed, lane);
    }
    if (timeline.is_adaptive()) {
      step_size[i] = lane_of(lanes.size, lane);
      ideal_step[i] = lane_of(lanes.ideal, lane);
      rejected[i] = Kokkos::min(rejected[i], INT32_MAX - Timeline::block) + count(lanes.rejected);
    }
    timeline.taken[i] += count(lanes.accepted);
    if (status == Status::running) status = timeline.status_at(timeline.taken[i], timeline.requested[i]);
    timeline.status[i] = status;
    if (status != Status::running && time_count > 0) finish_saving(i);
    tally.useful_steps += count(lanes.accepted);
    tally.ended += status != Status::running ? 1 : 0;
    return count(lanes.accepted) + count(lanes.rejected);
  }

  /// Saves a lane's state for the sample's next time, and returns the `next_save` after it.
  template <class T>
  KOKKOS_FUNCTION double save(int i, const T* y, int lane) const {
    for (int k = 0; k < state_count; ++k) saved(next_time(i), k)[i] = lane_of(y[k], lane);
    ++times_passed[i];
    return next_save(i);
  }

 private:
  KOKKOS_FUNCTION Real* state(int k) const { return planes[k].data; }
  KOKKOS_FUNCTION Real* parameter(int k) const { return planes[state_count + tangent_count + k].data; }
  KOKKOS_FUNCTION Real* stop_value(int k) const { return parameter(parameter_count + k); }
  KOKKOS_FUNCTION Real* saved(int time, int k) const {
    return stop_value(stop_count + time * state_count + k);
  }

  /// The same from a sample's `load` to its `store`, since the planes do not change in between.
  KOKKOS_FUNCTION double origin(int i) const {
    return timeline.is_adaptive() ? timeline.start_time(i) : timeline.segment(i, 1).base;
  }

  KOKKOS_FUNCTION bool runs_backward(int i) const {
    return timeline.t_end != nullptr && timeline.t_end[i] < timeline.start_time(i);
  }
  KOKKOS_FUNCTION int next_time(int i) const {
    return runs_backward(i) ? time_count - 1 - times_passed[i] : times_passed[i];
  }

  /// How far the sample's next saved time lies ahead of `t`; infinite if there is none.
  KOKKOS_FUNCTION double ahead_of(int i, double t) const {
    if (times_passed[i] == time_count) return HUGE_VAL;
    return runs_backward(i) ? t - times[next_time(i)] : times[next_time(i)] - t;
  }

  /// Thirty steps of 0.01 must reach the time 0.3, whichever way their product rounds.
  KOKKOS_FUNCTION double slack(int i, double t) const {
    return 4 * DBL_EPSILON * Kokkos::max(Kokkos::abs(t), Kokkos::abs(timeline.start_time(i)));
  }

  /// A time at the sample's end is left to `finish_saving`, so that it has the final state's very bits.
  KOKKOS_FUNCTION double next_save(int i) const {
    const double end = timeline.t_end != nullptr
                           ? timeline.t_end[i]
                           : timeline.start_time(i) + timeline.requested[i] * timeline.dt;
    return ahead_of(i, end) < -slack(i, end) ? times[next_time(i)] - origin(i) : NAN;
  }

  KOKKOS_FUNCTION void save_present_state(int i) const {
    for (int k = 0; k < state_count; ++k) saved(next_time(i), k)[i] = state(k)[i];
  }

  KOKKOS_FUNCTION void start_saving(int i, bool is_usable) const {
    for (int k = 0; k < time_count * state_count; ++k) saved(0, k)[i] = NAN;
    const double t0 = timeline.start_time(i);
    for (times_passed[i] = 0; is_usable && ahead_of(i, t0) <= 0; ++times_passed[i]) {
      if (ahead_of(i, t0) == 0) save_present_state(i);
    }
  }

  KOKKOS_FUNCTION void finish_saving(int i) const {
    const double end = timeline.time(i);
    for (; times_passed[i] < time_count && ahead_of(i, end) <= slack(i, end); ++times_passed[i])
      save_present_state(i);
  }
};

}  // namespace covey::stepwise
