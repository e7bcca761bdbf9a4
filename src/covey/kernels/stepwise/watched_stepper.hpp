#pragma once

#include "covey/kernels/stepwise/sample_io.hpp"
#include "covey/steppers/crossing.hpp"
#include "covey/steppers/explicit_stepper.hpp"

namespace covey::stepwise {

/// Has all lanes attempt a step together. Each accepts or rejects it, meets its stop conditions and passes
/// its saved times by itself. All that a lane carries from one attempt to the next is also kept in the
/// planes, or is computed again by `prime`, so a pause between any two changes no bit.
template <class System, class Stepper>
class WatchedStepper {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION WatchedStepper(const System& system, const typename Stepper::Tableau& tableau,
                                 const SampleIo<Real>& sample_io, Arena<T>& arena)
      : lanes(system, arena),
        system_(system),
        sample_io_(sample_io),
        stepper_(system, tableau, arena),
        next_(arena, system.states()),
        between_(arena, system.states()),
        next_values_(arena, system.stops()),
        values_between_(arena, system.stops()) {}

  /// To be called after any lane is loaded.
  KOKKOS_FUNCTION void prime() {
    if (!is_adaptive()) lanes.elapsed = lanes.offset * lanes.size;
    const T now =
        is_adaptive() ? lanes.origin + lanes.elapsed : covey::fma(lanes.offset, lanes.size, lanes.origin);
    system_.code().prepare(lanes.parameters, lanes.constants);
    system_.code().derivative(now, lanes.y, lanes.constants, stepper_.first_slope());
    const Mask is_new = lanes.is_new > T(0);
    if (!covey::any_of(is_new)) return;
    lanes.is_new = T(0);
    if (system_.stops() > 0) test_stops_at_start(is_new, now);
    if (!is_adaptive()) return;
    lanes.end(is_new && lanes.span != T(0) && !all_finite(stepper_.first_slope(), system_.own_states()),
              Status::non_finite);
    const Real given = sample_io_.control.first_size;
    lanes.size = covey::select(is_new, given > 0 ? T(given) : first_size(now), lanes.size);
  }

  /// `save(y, lane)` takes a lane's state at its `next_save`, and returns the next.
  template <class Save>
  KOKKOS_FUNCTION void attempt(Save save) {
    const Mask active = lanes.allowed_steps > T(0);
    Step step = next_step();
    stepper_.step(step.from, next_);
    system_.code().derivative(step.end_time, next_, lanes.constants, stepper_.last_slope());
    lanes.allowed_steps = covey::select(active, lanes.allowed_steps - T(1), lanes.allowed_steps);
    const Mask accepted = is_adaptive() ? judge(step, active) : judge_fixed(active);
    if (system_.stops() > 0) find_stops(step, accepted);
    if (sample_io_.time_count > 0) save_times(step, accepted, save);
    if (system_.stops() > 0) cut_at_stops(step);
    if (system_.stops() > 0 && system_.directions() > 0) shift_with_stops(step);
    if (is_adaptive()) {
      lanes.end(accepted && step.reached == lanes.span, Status::finished);
      lanes.end(accepted && sample_io_.control.underflows(lanes.size, step.reached), Status::step_underflow);
    }
    keep(step, accepted);
  }

  Lanes<System> lanes;

 private:
  struct Step {
    StepStart<T> from;
    T reached;   ///< `elapsed` at its end
    T end_time;  ///< the model's
    T cut;       ///< the share of it before a stop; 2 without one
  };

  KOKKOS_FUNCTION bool is_adaptive() const { return sample_io_.timeline.is_adaptive(); }

  KOKKOS_FORCEINLINE_FUNCTION Step next_step() {
    if (!is_adaptive()) {
      const T count = lanes.offset + T(1);
      return {{covey::fma(lanes.offset, lanes.size, lanes.origin), lanes.size, lanes.y, lanes.constants},
              count * lanes.size,
              covey::fma(count, lanes.size, lanes.origin),
              T(2)};
    }
    const T left = lanes.span - lanes.elapsed;
    const T onward = lanes.elapsed + covey::select(left < T(0), -lanes.size, lanes.size);
    const T reached = covey::select(covey::abs(left) <= lanes.size, lanes.span, onward);
    // The step is what the clock really moves by, so that rounding errors in the time do not add up.
    return {{lanes.origin + lanes.elapsed, reached - lanes.elapsed, lanes.y, lanes.constants},
            reached,
            lanes.origin + reached,
            T(2)};
  }

  /// From how fast the state and its derivative change, in units of the tolerance. It has no time scale of
  /// its own but the span.
  KOKKOS_FUNCTION T first_size(const T& now) {
    const int states = system_.own_states();
    const T* slope = stepper_.first_slope();
    T* later_slope = stepper_.last_slope();
    const auto in_units = [&](auto value) {
      T largest(0);
      for (int k = 0; k < states; ++k) {
        largest = covey::max(largest, covey::abs(value(k)) / sample_io_.control.unit(covey::abs(lanes.y[k])));
      }
      return largest;
    };
    const T span = covey::abs(lanes.span);
    const T magnitude = in_units([&](int k) { return lanes.y[k]; });
    const T rate = in_units([&](int k) { return slope[k]; });
    const T own_scale = covey::min(span, magnitude / rate);
    const T scale = covey::select(magnitude > T(1e-5) && rate > T(0) && own_scale > T(1e-30) * span,
                                  own_scale, T(1e-4) * span);

    const T probe = T(0.01) * covey::select(lanes.span < T(0), -scale, scale);
    for (int k = 0; k < system_.states(); ++k) between_[k] = covey::fma(probe, slope[k], lanes.y[k]);
    system_.code().derivative(now + probe, between_, lanes.constants, later_slope);
    const T bend = T(100) * in_units([&](int k) { return later_slope[k] - slope[k]; });
    const T change = T(100) * scale * covey::max(rate, bend);
    return covey::min(scale * covey::min(T(1), sample_io_.control.ratio(change * change)),
                      T(sample_io_.control.max_size));
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask judge_fixed(const Mask& active) {
    const Mask is_sound = all_finite<T>(next_, system_.own_states());
    lanes.end(active && !is_sound, Status::non_finite);
    return active && is_sound;
  }

  /// Returns where the step is accepted, and sets the size of the next.
  KOKKOS_FORCEINLINE_FUNCTION Mask judge(const Step& step, const Mask& active) {
    const int states = system_.own_states();
    const T* errors = stepper_.error(step.from, between_);
    T sum(0);
    for (int k = 0; k < states; ++k) {
      const T error =
          errors[k] / sample_io_.control.unit(covey::max(covey::abs(lanes.y[k]), covey::abs(next_[k])));
      sum = covey::fma(error, error, sum);
    }
    // A trial that leaves the model's domain is only a step too long.
    const Mask is_sound = all_finite<T>(next_, states) && all_finite(stepper_.last_slope(), states);
    const T squared_error = covey::select(is_sound, sum * T(Real(1) / Real(states)), T(HUGE_VAL));
    const Mask accepted = active && squared_error <= T(1);

    T ideal = lanes.ideal;
    const T size = sample_io_.control.next_size(covey::abs(step.from.h), squared_error, accepted, ideal);
    lanes.size = covey::select(active, size, lanes.size);
    lanes.ideal = covey::select(active, ideal, lanes.ideal);
    const Mask rejected = active && !accepted;
    lanes.rejected = covey::select(rejected, lanes.rejected + T(1), lanes.rejected);
    const Mask is_stuck = rejected && sample_io_.control.underflows(size, lanes.elapsed);
    lanes.end(is_stuck && !is_sound, Status::non_finite);
    lanes.end(is_stuck, Status::step_underflow);
    return accepted;
  }

  KOKKOS_FUNCTION void test_stops_at_start(const Mask& is_new, const T& now) {
    system_.code().conditions(now, lanes.y, lanes.constants, next_values_);
    for (int k = 0; k < system_.stops(); ++k) {
      lanes.stop_values[k] = covey::select(is_new, next_values_[k], lanes.stop_values[k]);
      if (sample_io_.triggers[k] != Trigger::when) continue;
      const Mask fires = is_new && next_values_[k] > T(0) && lanes.outcome == T(0);
      lanes.stop = covey::select(fires, T(k + 1), lanes.stop);
      lanes.end(fires, Status::stopped);
    }
  }

  /// The earliest wins, and of several at once the first in the model's list.
  KOKKOS_FUNCTION void find_stops(Step& step, const Mask& accepted) {
    system_.code().conditions(step.end_time, next_, lanes.constants, next_values_);
    for (int k = 0; k < system_.stops(); ++k) {
      const auto value_at = [&](const T& theta) {
        stepper_.interpolate(step.from, theta, between_);
        system_.code().conditions(covey::fma(theta, step.from.h, step.from.t), between_, lanes.constants,
                                  values_between_);
        return values_between_[k];
      };
      const Trigger trigger = sample_io_.triggers[k];
      const T theta =
          trigger == Trigger::when
              ? covey::select(accepted && next_values_[k] > T(0), T(1), T(2))
              : Crossing<Real, T>(trigger, accepted, lanes.stop_values[k], next_values_[k]).locate(value_at);
      lanes.stop = covey::select(theta < step.cut, T(k + 1), lanes.stop);
      step.cut = covey::min(step.cut, theta);
      lanes.stop_values[k] = covey::select(accepted, next_values_[k], lanes.stop_values[k]);
    }
  }

  /// Leaves the state at `theta` in `between_`. At the ends it is the step's own.
  KOKKOS_FUNCTION void interpolate(const Step& step, const T& theta) {
    stepper_.interpolate(step.from, theta, between_);
    const Mask is_inside = theta > T(0) && theta < T(1) && all_finite<T>(between_, system_.own_states());
    for (int k = 0; k < system_.states(); ++k) {
      between_[k] =
          covey::select(is_inside, between_[k], covey::select(theta < T(0.5), lanes.y[k], next_[k]));
    }
  }

  template <class Save>
  KOKKOS_FUNCTION void save_times(const Step& step, const Mask& accepted, Save save) {
    while (true) {
      const T theta = (lanes.next_save - lanes.elapsed) / step.from.h;
      const Mask is_due = accepted && theta <= covey::min(step.cut, T(1));
      if (!covey::any_of(is_due)) return;
      interpolate(step, theta);
      const T due = covey::select(is_due, T(1), T(0));
      for (int lane = 0; lane < System::lanes; ++lane) {
        if (lane_of(due, lane) > 0) set_lane(lanes.next_save, lane, save(static_cast<T*>(between_), lane));
      }
    }
  }

  KOKKOS_FUNCTION void cut_at_stops(Step& step) {
    lanes.end(step.cut <= T(1), Status::stopped);
    const Mask is_cut = step.cut < T(1);
    if (!covey::any_of(is_cut)) return;
    interpolate(step, step.cut);
    for (int k = 0; k < system_.states(); ++k) next_[k] = covey::select(is_cut, between_[k], next_[k]);
    step.reached = covey::select(is_cut, covey::fma(step.cut, step.from.h, lanes.elapsed), step.reached);
  }

  /// A `when` is met at the end of a step, which does not move with the inputs.
  COVEY_CALLED_FUNCTION void shift_with_stops(const Step& step) {
    T located = covey::select(step.cut <= T(1), lanes.stop, T(0));
    if (!covey::any_of(located > T(0))) return;
    for (int k = 0; k < system_.stops(); ++k) {
      if (sample_io_.triggers[k] == Trigger::when)
        located = covey::select(located == T(k + 1), T(0), located);
    }
    system_.code().shift_with_stop(lanes.origin + step.reached, located, lanes.constants, next_);
  }

  KOKKOS_FORCEINLINE_FUNCTION void keep(const Step& step, const Mask& accepted) {
    T* first = stepper_.first_slope();
    const T* last = stepper_.last_slope();
    for (int k = 0; k < system_.states(); ++k) {
      lanes.y[k] = covey::select(accepted, next_[k], lanes.y[k]);
      first[k] = covey::select(accepted, last[k], first[k]);
    }
    const T moved = covey::select(accepted, T(1), T(0));
    lanes.elapsed = covey::select(accepted, step.reached, lanes.elapsed);
    lanes.offset = lanes.offset + moved;
    lanes.accepted = lanes.accepted + moved;
  }

  const System& system_;
  const SampleIo<Real>& sample_io_;
  Stepper stepper_;
  Rows<T, System::known_states> next_;
  Rows<T, System::known_states> between_;
  Rows<T, System::known_stops> next_values_;
  Rows<T, System::known_stops> values_between_;
};

}  // namespace covey::stepwise
