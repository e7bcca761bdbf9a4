#pragma once

#include "covey/detail/kernels/stepwise/lanes.hpp"
#include "covey/detail/kernels/stepwise/rules.hpp"
#include "covey/detail/kernels/stepwise/tolerances.hpp"
#include "covey/detail/methods/step_path.hpp"

namespace covey::stepwise {

/// An adaptive method's choices: how long a step is, and whether it stands.
template <class System, class Stepper>
class StepJudge {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;
  using Path = StepPath<System, Stepper>;

  KOKKOS_FUNCTION StepJudge(const System& system, const StepControl<Real>& control,
                            Tolerances<System>& tolerances, const Rules& rules, Stepper& stepper,
                            Lanes<System>& lanes, Arena<T>& arena)
      : system_(system),
        control_(control),
        tolerances_(tolerances),
        rules_(rules),
        stepper_(stepper),
        lanes_(lanes),
        scratch_(arena, system.states()),
        per_unit_(arena, system.directions() > 0 ? system.own_states() : 0) {}

  /// Those of these new samples that have brought no step size from an earlier run.
  KOKKOS_FORCEINLINE_FUNCTION Mask lacks_size(const Mask& is_new) const {
    return control_.is_continued ? is_new && lanes_.size == T(0) : is_new;
  }

  /// From how fast the state and its derivative change, in units of the tolerance. It has no time scale of
  /// its own but the span. It is shorter if there are curves to watch, whose time scales are not known yet.
  /// It overwrites the `spare` rows, one for each state, and so does the next function.
  KOKKOS_FUNCTION T first_size(const T& now, bool has_curves, T* spare) {
    if (control_.first_size > 0) return T(control_.first_size);
    const T* derivative = stepper_.start_derivative();
    T* later_derivative = stepper_.end_derivative();
    const auto in_units = [&](auto value) {
      T largest(0);
      for (int k = 0; k < system_.own_states(); ++k)
        largest = covey::max(largest, covey::abs(value(k)) / tolerances_.first_unit(k));
      return largest;
    };
    const T span = covey::abs(lanes_.span);
    const T horizon = time_scale();
    const T magnitude = in_units([&](int k) { return lanes_.y[k]; });
    const T rate = in_units([&](int k) { return derivative[k]; });
    const T own_scale = covey::min(span, magnitude / rate);
    const T scale = covey::select(
        magnitude > T(1e-5) && rate > T(0) && own_scale > T(StepControl<Real>::tiny / epsilon / epsilon),
        own_scale, T(1e-4) * horizon);

    const T probe = T(0.01) * lanes_.direction * scale;
    for (int k = 0; k < system_.states(); ++k) spare[k] = covey::fma(probe, derivative[k], lanes_.y[k]);
    call<Function::derivative>(system_, now + probe, spare, lanes_.constants, later_derivative);
    const T bend = T(100) * in_units([&](int k) { return later_derivative[k] - derivative[k]; });
    const T change = T(100) * scale * covey::max(rate, bend);
    T size = covey::min(scale * covey::min(T(1), control_.ratio(change * change)), T(control_.max_size));
    // A state close to a rest hardly moves, and only its derivative shows how fast it may leave.
    set_where(tolerances_.follows_traces() && rate > T(0) && bend < T(HUGE_VAL), size,
              covey::min(size, scale * covey::max(rate / bend, T(Real{epsilon}))));
    return has_curves ? covey::min(size, T(1e-6) * horizon) : size;
  }

  /// A right side such as t^-0.5 or sin(t) / t has no value at t = 0, and yet an integral. These samples
  /// start a little later, if the states cannot have moved by then.
  KOKKOS_FUNCTION void start_past_singularity(const Mask& where, T* spare) {
    const T delay = T(std::is_same_v<Real, float> ? 1e-25 : 1e-100) * time_scale();
    const T later = lanes_.direction * delay;
    call<Function::derivative>(system_, lanes_.origin + later, lanes_.y, lanes_.constants, spare);
    // Tangents that stay singular must not keep the states from starting.
    Mask can_start = where && (all_finite<T>(spare, system_.states()) ||
                               !all_finite(stepper_.start_derivative(), system_.own_states()));
    for (int k = 0; k < system_.own_states(); ++k)
      can_start = can_start && delay * covey::abs(spare[k]) <= tolerances_.first_unit(k);
    set_where(can_start, lanes_.elapsed, later);
    for (int k = 0; k < system_.states(); ++k) set_where(can_start, stepper_.start_derivative()[k], spare[k]);
  }

  /// Has a Taylor stepper make its series, and shortens the planned step to what that allows.
  KOKKOS_FORCEINLINE_FUNCTION void fit_size_to_series(const Mask& active) {
    // Those of the last step would be lost in a pause.
    tolerances_.follow(lanes_.y, lanes_.y, T(0), T(0), T(1));
    const T share =
        stepper_.expand({lanes_.now(true), lanes_.direction * lanes_.size, lanes_.y, lanes_.constants},
                        active, [&](int k) { return tolerances_.first_unit(k); });
    // Steps that stay within the series' reach would close in on a branch point, and never pass it.
    const Mask is_stuck =
        active && share < T(1) && control_.underflows(T(0.25) * share * lanes_.size, lanes_.elapsed);
    if (covey::any_of(is_stuck)) stepper_.keep_first_terms(is_stuck);
    is_fitted_ = active && share < T(1) && !is_stuck;
    set_where(is_fitted_, lanes_.size, share * lanes_.size);
  }

  /// It ends at t_end, or at the next instant whose time is known, if that is within reach.
  KOKKOS_FORCEINLINE_FUNCTION Step<T> next_step() {
    T goal = lanes_.span;
    if (system_.features().has_instants()) {
      const Mask is_ahead = lanes_.next_switch > lanes_.direction * lanes_.elapsed;
      const T nearest =
          covey::min(lanes_.next_instant, covey::select(is_ahead, lanes_.next_switch, T(HUGE_VAL)));
      set_where(nearest < lanes_.or_just_short_of(covey::abs(goal)), goal, lanes_.direction * nearest);
    }
    const Mask lands = covey::abs(goal - lanes_.elapsed) <= lanes_.size;
    const T reached = covey::select(lands, goal, covey::fma(lanes_.direction, lanes_.size, lanes_.elapsed));
    if (goes_on_after_landing()) size_before_landing_ = covey::select(lands, lanes_.size, T(0));
    // The step is what the clock really moves by, so that rounding errors in the time do not add up.
    return {{lanes_.origin + lanes_.elapsed, reached - lanes_.elapsed, lanes_.y, lanes_.constants},
            lanes_.origin,
            lanes_.elapsed,
            reached,
            lanes_.origin + reached,
            T(2)};
  }

  /// Returns where the step is accepted, and sets the size of the next.
  KOKKOS_FORCEINLINE_FUNCTION Mask judge(Path& path, const Step<T>& step, const Mask& active,
                                         bool is_searched) {
    const int states = system_.own_states();
    tolerances_.follow(stepper_.start_derivative(), path.end, step.from.t, time_scale(), step.from.h);
    const T* errors =
        stepper_.error(step.from, scratch_, [&](const T* each) { return squared_sum(each, path.end); });
    T sum = squared_sum(errors, path.end);
    const T excess = system_.directions() > 0 ? excess_of_tangents(step, errors, path.end) : T(0);
    if constexpr (Stepper::has_loose_interpolant) {
      if (is_searched) sum = covey::max(sum, interpolant_squared_sum(path, step));
    }
    // A trial that leaves the model's domain is only a step too long.
    const Mask is_sound = all_finite<T>(path.end, states) && all_finite(stepper_.end_derivative(), states);
    T squared_error = covey::select(is_sound, sum * T(Real(1) / Real(states)), T(HUGE_VAL));
    if (system_.directions() > 0) {
      const T allowed = covey::min(T(control_.tangent_lead * control_.tangent_lead) * squared_error,
                                   T(most_tangent_error * most_tangent_error));
      set_where(squared_error <= T(1) && excess > allowed, squared_error, excess);
    }
    const Mask accepted = active && squared_error <= T(1);

    T ideal = lanes_.ideal;
    T size = control_.next_size(covey::abs(step.from.h), squared_error, accepted, ideal);
    if constexpr (Stepper::kind == StepperKind::taylor) {
      // The next series will set the size again, so this is only a bound.
      constexpr double growth = 3;
      set_where(accepted && is_fitted_, size, covey::min(T(growth) * lanes_.size, T(control_.max_size)));
      // At a corner the error falls far more slowly than the order suggests.
      set_where(!accepted, size, covey::min(size, T(0.5) * covey::abs(step.from.h)));
    }
    // A step that was cut short to land says little about the next.
    if (goes_on_after_landing()) set_where(accepted, size, covey::max(size, size_before_landing_));
    if (system_.features().modes > 0) set_where(unfreeze(active && !is_sound), size, lanes_.size);
    set_where(active, lanes_.size, tolerances_.capped(size, lanes_.span));
    set_where(active, lanes_.ideal, ideal);
    const Mask rejected = active && !accepted;
    if (!covey::any_of(rejected)) return accepted;
    set_where(rejected, lanes_.rejected, lanes_.rejected + T(1));
    const Mask is_stuck = rejected && control_.underflows(size, lanes_.elapsed);
    lanes_.end(is_stuck && !is_sound, Status::non_finite);
    lanes_.end(is_stuck, Status::step_underflow);
    return accepted;
  }

  /// Its error is not carried on, as a step's is, so it may be a few tolerances.
  KOKKOS_FUNCTION Mask has_good_interpolant(Path& path, const Step<T>& step) {
    path.interpolant_error(step, scratch_);
    return squared_sum(scratch_, path.end) <= T(Real(16 * system_.own_states()));
  }

  /// Rows for the states, which are free until the next judgement.
  KOKKOS_FUNCTION T* spare_rows() { return scratch_; }

  /// Heeds the `longest` step that some curves allow, though by no more than a halving.
  KOKKOS_FORCEINLINE_FUNCTION void limit_size(const Step<T>& step, const Mask& where, const T& longest) {
    const T taken = covey::abs(step.from.h);
    const Mask is_binding = longest < taken || size_before_landing_ == T(0);
    shorten(where && is_binding, covey::max(longest, T(0.5) * covey::max(taken, size_before_landing_)));
  }

  /// Roots that come far more often than the steps would have to be found in ever smaller parts of them.
  KOKKOS_FORCEINLINE_FUNCTION void follow_cut(const Step<T>& step, const Mask& where) {
    shorten(where && step.cut < T(0.125),
            covey::max(T(64) * step.cut * covey::abs(step.from.h), T(1.0 / 32) * lanes_.size));
  }

  /// A state leaves a sliding switch along its tangent, so a long step's interpolant may dip back across it.
  KOKKOS_FORCEINLINE_FUNCTION void follow_crowding(const Mask& here) {
    shorten(here && lanes_.memory[system_.features().mark(crowding_row)] >= T(2), T(0.25) * lanes_.size);
  }

  KOKKOS_FORCEINLINE_FUNCTION void end_those_at_their_ends(const Mask& accepted) {
    lanes_.end(accepted && lanes_.elapsed == lanes_.span, Status::finished);
    lanes_.end(accepted && control_.underflows(lanes_.size, lanes_.elapsed), Status::step_underflow);
  }

  /// With an infinite t_end, the event of these has not come in all the time that can be counted.
  KOKKOS_FORCEINLINE_FUNCTION void end_those_out_of_time(const Mask& accepted) {
    const T last(std::numeric_limits<Real>::max() / 1024);
    lanes_.end(accepted && covey::abs(lanes_.elapsed) > last && !all_finite(&lanes_.span, 1),
               Status::max_steps);
  }

 private:
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  // The tangents have a say only where their error is so many times the tolerance, and far beyond the states'
  // own, as it is at rest. Elsewhere the states keep the bits that they have without them.
  static constexpr double slack = 10;
  // Where stability limits an explicit step, their error builds up while the states' stays at the tolerance.
  static constexpr double most_tangent_error = 100;

  /// A Rosenbrock method's error is one of its stages.
  static constexpr bool needs_scratch = !KnowsRun<System> || may_interpolate<System> ||
                                        !Stepper::is_implicit ||
                                        scheme_or<System>(Scheme::automatic) == Scheme::automatic;

  KOKKOS_FORCEINLINE_FUNCTION bool goes_on_after_landing() const {
    return system_.features().has_instants() || control_.is_continued;
  }

  /// The span, unless it is so long that it means "until the event".
  KOKKOS_FORCEINLINE_FUNCTION T time_scale() const {
    const T span = covey::abs(lanes_.span);
    return covey::select(span < T(1e20), span, T(1));
  }

  KOKKOS_FORCEINLINE_FUNCTION T unit_of(int state, const T* end) {
    return tolerances_.unit_of_step(covey::max(covey::abs(lanes_.y[state]), covey::abs(end[state])), state);
  }

  /// The tangents' squared error where that is beyond the `slack`, and else 0.
  ///
  /// A direction's error counts against its size, or else by what doubling its input would make of it.
  KOKKOS_FUNCTION T excess_of_tangents(const Step<T>& step, const T* errors, const T* end) {
    const int n = system_.own_states();
    for (int k = 0; k < n; ++k) per_unit_[k] = T(1) / unit_of(k, end);
    T worst(0);
    for (int d = 0; d < system_.directions(); ++d) {
      T error(0);
      T size(0);
      for (int k = 0; k < n; ++k) {
        const T own_error = errors[(1 + d) * n + k] * per_unit_[k];
        const T own_size = end[(1 + d) * n + k] * (tolerances_.rtol() * per_unit_[k]);
        error = covey::fma(own_error, own_error, error);
        size = covey::fma(own_size, own_size, size);
      }
      const int input = rules_.inputs[d];
      T scale(1);
      if (input < n + system_.shape().parameters)
        scale = covey::max(scale, covey::abs(input < n ? lanes_.y[input] : lanes_.parameters[input - n]));
      const T squared = error / (size + T(n) / (scale * scale));
      set_where(squared > T(slack * slack) && squared < T(HUGE_VAL), worst, covey::max(worst, squared));
    }
    // No step resolves a tangent's own singularity, and that must not end the sample.
    return covey::select(control_.underflows(T(1e-3) * covey::abs(step.from.h), lanes_.elapsed), T(0), worst);
  }

  KOKKOS_FORCEINLINE_FUNCTION T squared_sum(const T* errors, const T* end) {
    T sum(0);
    for (int k = 0; k < system_.own_states(); ++k) {
      const T error = errors[k] / unit_of(k, end);
      sum = covey::fma(error, error, sum);
    }
    return sum;
  }

  /// A transient that the clock cannot resolve is stepped over, as it is where nothing is searched.
  KOKKOS_FUNCTION T interpolant_squared_sum(Path& path, const Step<T>& step) {
    path.interpolant_error(step, scratch_);
    const Mask is_resolved = !control_.underflows(T(1.0 / 64) * covey::abs(step.from.h), lanes_.elapsed);
    return covey::select(is_resolved, squared_sum(scratch_, path.end), T(0));
  }

  /// A held side of a switch may not exist beyond it, as in x > 0 ? sqrt(x) : 0, so no step could pass it.
  /// Returns where the same step is worth another try: one that lands may be a rounding error beyond its
  /// switch.
  KOKKOS_FORCEINLINE_FUNCTION Mask unfreeze(const Mask& has_left_domain) {
    T& is_unfrozen = lanes_.memory[system_.features().mode(unfrozen_mode)];
    const Mask tries_again = has_left_domain && is_unfrozen == T(0) && size_before_landing_ > T(0);
    set_where(has_left_domain, is_unfrozen, T(1));
    return tries_again;
  }

  KOKKOS_FORCEINLINE_FUNCTION void shorten(const Mask& where, const T& size) {
    const T shortest = T(256 * epsilon) * covey::abs(lanes_.elapsed);
    set_where(where, lanes_.size, covey::min(lanes_.size, covey::max(size, shortest)));
  }

  const System& system_;
  const StepControl<Real>& control_;
  Tolerances<System>& tolerances_;
  const Rules& rules_;
  Stepper& stepper_;
  Lanes<System>& lanes_;
  Rows<T, needs_scratch ? System::known_states : 0> scratch_;
  Rows<T, (System::known_directions != 0 ? System::known_own_states : 0)> per_unit_;
  T size_before_landing_{0};       ///< 0 where the last step had its planned size
  Mask is_fitted_ = nowhere<T>();  ///< where a Taylor series has set the size
};

}  // namespace covey::stepwise
