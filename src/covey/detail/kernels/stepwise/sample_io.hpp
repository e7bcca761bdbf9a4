#pragma once

#include "covey/detail/kernels/kernels.hpp"
#include "covey/detail/kernels/stepwise/refinement.hpp"
#include "covey/detail/kernels/stepwise/saved_schedule.hpp"
#include "covey/detail/kernels/stepwise/settling.hpp"
#include "covey/detail/kernels/stepwise/tangent_io.hpp"
#include "covey/detail/methods/step_control.hpp"
#include "covey/detail/methods/timeline.hpp"

namespace covey::stepwise {

/// The planes of one batch and the settings of its run, and the way of a sample into a lane and out of it.
/// The arrays are in the device's memory.
template <class Real>
struct SampleIo {
  Timeline timeline;
  StepControl<Real> control;
  Rules rules;
  int state_count = 0, tangent_count = 0, direction_count = 0, parameter_count = 0;
  int settling_count = 0, memory_count = 0, event_count = 0, time_count = 0;
  SavedSchedule<Real> schedule = {};
  /// The parameters, the planes of Settling, and the memory. Then the results: the states, all sensitivities,
  /// the outputs and the saved values. A refined run has those again for its trial.
  const Address<Real>* planes = nullptr;
  std::int32_t* rejected = nullptr;
  Real* step_size = nullptr;
  Real* ideal_step = nullptr;
  std::uint8_t* stop = nullptr;
  std::int32_t* times_passed = nullptr;
  std::int32_t* stiffness = nullptr;
  const std::int64_t* paths = nullptr;
  Scales<Real> scales = {};
  Refinement<Real> refinement = {};
  Settling<Real> settling = {};

  /// Resets samples for a new run, a plane at a time. Returns how many that already ends. One that asks for
  /// no steps still has to visit a lane, where its stop conditions are tested.
  KOKKOS_FUNCTION int start(int first, int end) const {
    if (first == end) return 0;
    if (refinement.exists()) refinement.begin(first, end, first_results());
    const int ended = set_statuses(first, end);
    clear(first, end, control.is_continued);
    blank(first_results(), first, end);
    if (refinement.exists()) blank(first_results() + refinement.column_count, first, end);
    for (int i = first; i < end && scales.exist(); ++i) scales.begin(i, 0, first_results());
    for (int i = first; i < end && settling.exists(); ++i)
      settling.begin(i, first_results(), timeline.start_time(i));
    return ended;
  }

  KOKKOS_FUNCTION int start(int i) const { return start(i, i + 1); }

  /// Puts a sample in a lane, with room for at most `budget` attempts.
  template <class System>
  KOKKOS_FUNCTION void load(const System& system, int i, int budget, Lanes<System>& lanes, int lane) const {
    const Address<Real>* carried = results(i);
    for (int k = 0; k < system.states(); ++k) set_lane(lanes.y[k], lane, carried[k].data[i]);
    for (int k = 0; k < system.shape().parameters; ++k) set_lane(lanes.parameters[k], lane, parameter(k)[i]);
    for (int k = 0; k < memory_rows(system); ++k) set_lane(lanes.memory[k], lane, memory(k)[i]);
    int allowed_steps = timeline.allowed_steps(i, Kokkos::min(budget, int{Timeline::block}));
    bool is_new = timeline.taken[i] == 0 && timeline.status[i] == Status::running;
    if (timeline.is_adaptive()) {
      set_lane(lanes.elapsed, lane, timeline.elapsed[i]);
      set_lane(lanes.span, lane, timeline.t_end[i] - timeline.start_time(i));
      set_lane(lanes.size, lane, step_size[i]);
      set_lane(lanes.ideal, lane, ideal_step[i]);
      if (stiffness != nullptr) set_lane(lanes.stiffness, lane, stiffness[i]);
      is_new = is_new && rejected[i] == 0;
      allowed_steps = Kokkos::min(allowed_steps, refinement.step_cap(i) - timeline.taken[i]);
    } else {
      const Segment segment = timeline.segment(i, allowed_steps);
      allowed_steps = segment.steps;
      set_lane(lanes.size, lane, segment.h);
      set_lane(lanes.offset, lane, segment.offset);
      set_lane(lanes.part, lane, 0);
      set_lane(lanes.pieces, lane, 0);
      set_lane(lanes.longest_piece, lane, 1);
    }
    if (system.features().processes > 0) {
      const std::uint64_t path = path_of(i);
      lanes.path_words[0][lane] = static_cast<std::uint32_t>(path);
      lanes.path_words[1][lane] = static_cast<std::uint32_t>(path >> 32U);
      lanes.steps_at_load[lane] = timeline.taken[i];
    }
    set_lane(lanes.origin, lane, origin(i));
    set_lane(lanes.direction, lane, runs_backward(i) ? -1 : 1);
    set_lane(lanes.next_save, lane, time_count > 0 ? next_save(i) : NAN);
    if (system.features().has_instants()) {
      const Real has_begun = memory(system.features().mark(has_begun_row))[i];
      set_lane(lanes.must_begin, lane, timeline.status[i] == Status::running ? 1 - has_begun : 0);
    }
    if (may_settle(system)) {
      const Real end = settling.row(leg_end_row, i);
      set_lane(lanes.span, lane, end);
      if (end == timeline.elapsed[i]) allowed_steps = 0;
      is_new = timeline.status[i] == Status::running && settling.row(is_fresh_row, i) != 0;
      if (settling.rehearses(i)) {
        set_lane(lanes.direction, lane, 1);
        set_lane(lanes.next_save, lane, NAN);
      }
    }
    set_lane(lanes.is_new, lane, is_new ? 1 : 0);
    set_lane(lanes.allowed_steps, lane, allowed_steps);
    set_lane(lanes.accepted, lane, 0);
    set_lane(lanes.rejected, lane, 0);
    set_lane(lanes.outcome, lane, 0);
    set_lane(lanes.stop, lane, 0);
  }

  /// Writes a lane back to the planes, and returns the attempts that it has made.
  template <class System>
  KOKKOS_FUNCTION int store(const System& system, int i, Lanes<System>& lanes, int lane, Tally& tally) const {
    const auto count = [&](const auto& row) { return static_cast<int>(lane_of(row, lane)); };
    auto status = static_cast<Status>(count(lanes.outcome));
    const Address<Real>* carried = results(i);
    for (int k = 0; k < system.states(); ++k) carried[k].data[i] = lane_of(lanes.y[k], lane);
    for (int k = 0; k < memory_rows(system); ++k) memory(k)[i] = lane_of(lanes.memory[k], lane);
    if (status == Status::stopped) stop[i] = static_cast<std::uint8_t>(count(lanes.stop));
    if (timeline.is_adaptive() || Timeline::ends_within_a_step(status)) {
      timeline.elapsed[i] = origin(i) - timeline.start_time(i) + lane_of(lanes.elapsed, lane);
    }
    if (timeline.is_adaptive()) {
      step_size[i] = lane_of(lanes.size, lane);
      ideal_step[i] = lane_of(lanes.ideal, lane);
      if (stiffness != nullptr) stiffness[i] = count(lanes.stiffness);
      rejected[i] = Kokkos::min(rejected[i], INT32_MAX - Timeline::block) + count(lanes.rejected);
    }
    const int earlier_steps = timeline.taken[i];
    timeline.taken[i] += count(lanes.accepted);
    if (may_settle(system)) status = after_visit(i, status, lanes, lane);
    if (status == Status::running) status = timeline.status_at(timeline.taken[i], timeline.requested[i]);
    if (status == Status::running && timeline.taken[i] >= refinement.step_cap(i)) status = Status::max_steps;
    if (may_settle(system) && status != Status::running)
      status = settling.verdict(i, status, timeline.elapsed[i], timeline.t_end[i] == HUGE_VAL);
    timeline.status[i] = status;
    if (status != Status::running) finish(system, i, status, lanes, lane);
    if (status != Status::running && refinement.exists()) refine(i);
    // Only the steps of the solution that a sample keeps are useful.
    tally.useful_steps += timeline.taken[i] - earlier_steps;
    tally.ended += timeline.status[i] != Status::running ? 1 : 0;
    return count(lanes.accepted) + count(lanes.rejected);
  }

  /// Saves a lane's values for the sample's next time, and returns the `next_save` after it.
  template <class System, class T>
  KOKKOS_FUNCTION double save(const System& system, int i, const T* y, const T* helpers, int lane) const {
    save_values(system, i, y, helpers, lane);
    return next_save(i);
  }

  template <class System>
  KOKKOS_FUNCTION void keep(const System& system, int i, int event, const typename System::T& now,
                            Lanes<System>& lanes, int lane) const {
    if (settling.rehearses(i)) return;
    const Real earlier_firings = lane_of(lanes.memory[system.features().count(event)], lane);
    outputs(i).template keep<typename System::T>(i, event, earlier_firings, now, lanes.y, lane);
  }

  KOKKOS_FUNCTION Real* parameter(int k) const { return planes[k].data; }
  KOKKOS_FUNCTION Real* memory(int k) const { return parameter(parameter_count + settling_count + k); }
  KOKKOS_FUNCTION const Address<Real>* first_results() const {
    return planes + parameter_count + settling_count + memory_count;
  }
  KOKKOS_FUNCTION const Address<Real>* saved(int i, int time) const {
    return outputs(i).planes + rules.output_planes + time * saved_width();
  }

 private:
  /// Only a model with helpers can have steady states, and a GPU's compiler knows which have none.
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION bool may_settle(const System& system) const {
    return system.features().helpers > 0 && settling.exists();
  }

  /// The status of a sample with steady states, which has left its lane with this one.
  template <class System>
  KOKKOS_FUNCTION Status after_visit(int i, Status status, Lanes<System>& lanes, int lane) const {
    if (status != Status::running && status != Status::finished) return status;
    if (lane_of(lanes.accepted, lane) + lane_of(lanes.rejected, lane) > 0) settling.row(is_fresh_row, i) = 0;
    if (timeline.elapsed[i] != settling.row(leg_end_row, i)) return Status::running;
    const int pass = refinement.pass_of(i);
    const bool repeats = pass > 0 && refinement.has_kept(i);
    const bool repeats_stop =
        repeats && settling.stop > 0 && refinement.ledger[kept_stop_row][i] == settling.stop;
    const Real next_switch = lane_of(lanes.next_switch, lane);
    typename Settling<Real>::Sample sample{
        i,
        {i, pass, results(i), direction_count, rules.inputs, planes, scales, control, settling.roles},
        timeline.elapsed[i],
        timeline.start_time(i),
        static_cast<Real>(repeats_stop ? refinement.kept_elapsed[i]
                                       : timeline.t_end[i] - timeline.start_time(i)),
        step_size[i],
        lane_of(lanes.next_instant, lane) < Real(HUGE_VAL) ||
            (next_switch > timeline.elapsed[i] && next_switch < Real(HUGE_VAL)),
        repeats,
        repeats_stop};
    for (int k = 0; k < steady_helpers; ++k)
      sample.helpers[k] = lane_of(lanes.helpers[settling.first_helper + k], lane);
    status = settling.after_leg(sample);
    if (status == Status::stopped) stop[i] = static_cast<std::uint8_t>(settling.stop);
    return status;
  }

  /// Takes samples back to t0, but for their results.
  KOKKOS_FUNCTION void clear(int first, int end, bool keeps_steps) const {
    const Timeline line = timeline;
    const auto fill = [=](auto* plane, auto value) {
      if (plane == nullptr) return;
      for (int i = first; i < end; ++i) plane[i] = value;
    };
    fill(line.taken, 0);
    fill(line.elapsed, 0.0);
    fill(stop, std::uint8_t{0});
    fill(rejected, 0);
    fill(keeps_steps ? nullptr : step_size, Real(0));
    fill(ideal_step, Real(0));
    fill(times_passed, 0);
    fill(keeps_steps ? nullptr : stiffness, 0);
    for (int k = 0; k < memory_count; ++k) fill(memory(k), Real(0));
    for (int k = 0; k < scales.peak_count; ++k) fill(scales.peaks[k].data, Real(0));
    for (int i = first; i < end && time_count > 0; ++i) {
      const double t0 = line.start_time(i);
      for (; line.status[i] == Status::running; ++times_passed[i]) {
        const double time = upcoming(i).time;
        if (!(ahead_of(i, time, t0) < 0) || is_rounded_to(i, time, t0)) break;
      }
    }
  }

  /// Makes the results that are no states absent, or 0.
  KOKKOS_FUNCTION void blank(const Address<Real>* columns, int first, int end) const {
    const int first_output = state_count + tangent_count;
    const int count = first_output + rules.output_planes + time_count * saved_width();
    for (int k = state_count + tangents(first).carried(); k < count; ++k) {
      const bool is_count = k >= first_output && k < first_output + event_count;
      Real* const plane = columns[k].data;
      for (int i = first; i < end; ++i) plane[i] = is_count ? Real(0) : Real(NAN);
    }
  }

  /// Starts a sample that has ended again, if its refinement wants another solution.
  COVEY_CALLED_FUNCTION void refine(int i) const {
    const bool has_used_trial = refinement.pass_of(i) > 0;
    if (!refinement.wants_another({i, timeline, scales, rejected, stop, rules.may_slide})) return;
    const Address<Real>* carried = results(i);
    for (int k = 0; k < refinement.carried_count; ++k)
      carried[k].data[i] = refinement.first_values[k].data[i];
    timeline.status[i] = Status::running;
    clear(i, i + 1, false);
    if (has_used_trial) blank(carried, i, i + 1);
    if (settling.exists()) settling.begin(i, carried, timeline.start_time(i));
  }

  /// Returns how many samples have inputs that cannot be used.
  KOKKOS_FUNCTION int set_statuses(int first, int end) const {
    const Timeline line = timeline;
    for (int i = first; i < end && line.t_end != nullptr; ++i) line.requested[i] = line.request(i);
    // The way to a steady state takes steps even in a run of no length.
    for (int i = first; i < end && settling.exists(); ++i)
      line.requested[i] = line.requested[i] == 0 ? Timeline::endless : line.requested[i];
    // For now `taken` counts each sample's faults.
    for (int i = first; i < end; ++i)
      line.taken[i] = line.requested[i] < 0 || !is_finite(line.start_time(i)) ? 1 : 0;
    for (int k = 0; k < state_count + parameter_count; ++k) {
      // An infinite parameter can be meant.
      const Real factor = k < state_count ? 0 : 1;
      const Real* plane = k < state_count ? first_results()[k].data : parameter(k - state_count);
      for (int i = first; i < end; ++i) line.taken[i] += Kokkos::isnan(plane[i] * factor) ? 1 : 0;
    }
    int ended = 0;
    for (int i = first; i < end; ++i) {
      ended += line.taken[i] > 0 ? 1 : 0;
      line.status[i] = line.taken[i] > 0 ? Status::non_finite : Status::running;
    }
    return ended;
  }

  /// The planes of results that the sample's present solution writes.
  KOKKOS_FUNCTION const Address<Real>* results(int i) const {
    return first_results() + (refinement.pass_of(i) > 0 ? refinement.column_count : 0);
  }
  KOKKOS_FUNCTION OutputIo<Real> outputs(int i) const {
    return {rules, results(i) + state_count + tangent_count, state_count};
  }
  KOKKOS_FUNCTION TangentIo<Real> tangents(int i) const {
    return {rules, results(i) + state_count, state_count, direction_count, time_count};
  }
  KOKKOS_FUNCTION int saved_width() const { return state_count + rules.saved_helper_count; }

  /// A GPU's compiler knows it, unless there are helpers.
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION int memory_rows(const System& system) const {
    return system.features().helpers > 0 ? memory_count : system.features().memory_rows(0);
  }

  /// The same from a sample's `load` to its `store`, since the planes do not change in between.
  KOKKOS_FUNCTION double origin(int i) const {
    return timeline.is_adaptive() ? timeline.start_time(i) : timeline.segment(i, 1).base;
  }

  /// A run that goes on from another's results must not repeat its noise, so t0 is mixed into the sample's
  /// index. The mixing is one to one, and keeps 0. The paths of a checkpoint of format 5 do without it.
  KOKKOS_FUNCTION std::uint64_t path_of(int i) const {
    constexpr std::uint64_t golden = 0x9E3779B97F4A7C15;
    const double t0 = rules.noise_rounds == 7 ? 0 : timeline.start_time(i);
    auto mixed = t0 == 0 ? std::uint64_t{0} : Kokkos::bit_cast<std::uint64_t>(t0);
    for (int round = 0; round < 2; ++round) mixed = (mixed ^ mixed >> 32U) * golden;
    return static_cast<std::uint64_t>(rules.draw_order.index_of(paths[i])) ^ mixed;
  }

  KOKKOS_FUNCTION bool runs_backward(int i) const {
    return timeline.t_end != nullptr && timeline.t_end[i] < timeline.start_time(i);
  }

  /// A sample's next saved time, and its place in the list. The time is NaN if there is none.
  struct Upcoming {
    int place;
    double time;
  };
  KOKKOS_FUNCTION Upcoming upcoming(int i) const {
    const auto [times, count] = schedule.of(i);
    if (times_passed[i] == count) return {0, NAN};
    const int place = runs_backward(i) ? count - 1 - times_passed[i] : times_passed[i];
    return {place, times[place]};
  }

  /// How far a saved time lies ahead of `t`.
  KOKKOS_FUNCTION double ahead_of(int i, double time, double t) const {
    return runs_backward(i) ? t - time : time - t;
  }

  /// Whether an end of the sample's span is a saved time in float32, which is how JAX passes it.
  KOKKOS_FUNCTION bool is_rounded_to(int i, double time, double t) const {
    if (timeline.t_end == nullptr) return false;
    const double span = Kokkos::abs(timeline.t_end[i] - timeline.start_time(i));
    return static_cast<float>(time) == t && Kokkos::abs(time - t) <= 1e-6 * span;
  }

  /// Thirty steps of 0.01 must reach the time 0.3, whichever way their product rounds.
  KOKKOS_FUNCTION double slack(int i, double t) const {
    return 4 * DBL_EPSILON * Kokkos::max(Kokkos::abs(t), Kokkos::abs(timeline.start_time(i)));
  }

  /// A time at the sample's end is left to `finish`, so that it has the final state's very bits.
  KOKKOS_FUNCTION double next_save(int i) const {
    const double end = timeline.t_end != nullptr
                           ? timeline.t_end[i]
                           : timeline.start_time(i) + timeline.requested[i] * timeline.dt;
    const double time = upcoming(i).time;
    return ahead_of(i, time, end) < -slack(i, time) ? time - origin(i) : NAN;
  }

  template <class System, class T>
  KOKKOS_FORCEINLINE_FUNCTION void save_values(const System& system, int i, const T* y, const T* helpers,
                                               int lane) const {
    const int place = upcoming(i).place;
    const Address<Real>* at = saved(i, place);
    for (int k = 0; k < system.own_states(); ++k) at[k].data[i] = lane_of(y[k], lane);
    for (int k = 0; k < rules.saved_helper_count && system.features().helpers > 0; ++k)
      at[state_count + k].data[i] = lane_of(helpers[rules.saved_helpers[k]], lane);
    if (system.directions() > 0 && rules.saves_tangents)
      tangents(i).save(system.features(), i, place, y, helpers, lane);
    ++times_passed[i];
  }

  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION void finish(const System& system, int i, Status status, Lanes<System>& lanes,
                                          int lane) const {
    using T = typename System::T;
    while (time_count > 0 && !settling.rehearses(i)) {
      const double end = timeline.time(i);
      const double time = upcoming(i).time;
      if (!(ahead_of(i, time, end) <= slack(i, end)) && !is_rounded_to(i, time, end)) break;
      save_values<System, T>(system, i, lanes.y, lanes.helpers, lane);
    }
    if (!system.features().has_instants() && system.directions() == 0) return;
    const Real now = lane_of(lanes.now(timeline.is_adaptive()), lane);
    if (system.features().has_instants()) outputs(i).finish(system.features(), i, now, lanes, lane);
    if (system.directions() > 0)
      tangents(i).finish(system.features(), i, status, now, outputs(i), lanes, lane);
  }
};

}  // namespace covey::stepwise
