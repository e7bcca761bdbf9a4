#pragma once

#include "covey/detail/kernels/reverse/adjoint_lanes.hpp"
#include "covey/detail/methods/step_control.hpp"

namespace covey::reverse {

/// Integrates the adjoint within one of the model's steps, by the model's method. It has steps and an error
/// control of its own, since a state at rest says nothing of how fast the weights change.
template <class Real, class Stepper>
class AdjointStepper {
 public:
  using T = typename AdjointLanes<Real>::T;
  using Mask = MaskOf<T>;

  /// `parameters` are those that have weights.
  AdjointStepper(AdjointLanes<Real>& lanes, const typename Stepper::Tableau& tableau, const Solver& solver,
                 const std::vector<int>& parameters, Arena<T>& arena)
      : lanes_(lanes),
        solver_(solver),
        parameters_(parameters),
        rtol_(solver.rtol > 0
                  ? solver.rtol
                  : std::clamp<double>(solver.largest_atol(), 100 * StepControl<Real>::epsilon, 1e-3)),
        control_(solver),
        stepper_(lanes.adjoint, tableau, arena),
        trial_(arena, count()),
        errors_(arena, count()),
        scales_(arena, count()) {}

  void begin() {
    size_ = T(HUGE_VAL);
    ideal_ = largest_ = T(0);
    for (std::size_t k = 0; k < parameters_.size(); ++k) {
      const T size = covey::abs(lanes_.parameters[parameters_[k]]);
      scales_[lanes_.inputs.states + k] = covey::select(size > T(0) && size < T(HUGE_VAL), size, T(1));
    }
  }

  /// Comes after the AdjointInputs of a step of this length are set.
  void enter_step(const T& length) {
    const int n = lanes_.inputs.states;
    const T* path = lanes_.constants + lanes_.inputs.path();
    for (int k = 0; k < n && solver_.is_adaptive(); ++k) {
      const T least(std::max(static_cast<Real>(solver_.atol_of(k) / rtol_), Real{control_.tiny}));
      scales_[k] = covey::max(covey::max(covey::abs(path[k]), covey::abs(path[k] + path[n + k])), least);
    }
    shortest_ = T(16 * control_.epsilon) * covey::abs(length);
  }

  /// Moves `at` back to `goal`, both since the step's start. A lane that cannot get there has NaN weights.
  void go_back(Mask open, T& at, const T& goal) {
    open = still_open(open, at, goal);
    if (covey::any_of(open))
      call<Function::derivative>(lanes_.adjoint, at, lanes_.weights, lanes_.constants,
                                 stepper_.start_derivative());
    for (std::int64_t turn = 0; covey::any_of(open); ++turn) {
      const T left = goal - at;
      const T size = covey::max(size_, shortest_);
      const Mask lands = covey::abs(left) <= size;
      const T reached = covey::select(lands, goal, at + covey::select(left < T(0), -size, size));
      const StepStart<T> from{at, reached - at, lanes_.weights, lanes_.constants};
      stepper_.step(from, trial_);
      call<Function::derivative>(lanes_.adjoint, reached, trial_, lanes_.constants,
                                 stepper_.end_derivative());
      const Mask accepted = solver_.is_adaptive() ? judge(from, open, lands) : open;
      for (int k = 0; k < count(); ++k) {
        set_where(accepted, lanes_.weights[k], trial_[k]);
        set_where(accepted, stepper_.start_derivative()[k], stepper_.end_derivative()[k]);
      }
      set_where(accepted, at, reached);
      if (turn >= solver_.max_steps) set_where(open && at != goal, lanes_.weights[0], T(NAN));
      open = still_open(open, at, goal);
    }
  }

 private:
  int count() const { return lanes_.adjoint.states(); }

  /// The parameters of a lane that is given up lack what the rest of its path would add.
  Mask still_open(Mask open, const T& at, const T& goal) {
    open = open && at != goal;
    const Mask is_lost = open && !all_finite<T>(lanes_.weights, lanes_.inputs.states);
    for (int k = 0; k < count() && covey::any_of(is_lost); ++k) set_where(is_lost, lanes_.weights[k], T(NAN));
    return open && !is_lost;
  }

  /// A weight times its input's size is a change of the objective. Each error counts against its own, or
  /// against a share of the largest so far.
  Mask judge(const StepStart<T>& from, const Mask& open, const Mask& lands) {
    constexpr double share_of_largest = 0.01;
    const T* errors = stepper_.error(from, errors_);
    for (int k = 0; k < count(); ++k) {
      const T change = covey::abs(lanes_.weights[k]) * scales_[k];
      set_where(open && change > largest_ && change < T(HUGE_VAL), largest_, change);
    }
    T worst(0);
    for (int k = 0; k < count(); ++k) {
      const T size = covey::max(covey::abs(lanes_.weights[k]), covey::abs(trial_[k])) * scales_[k];
      const T unit =
          covey::fma(T(rtol_), covey::fma(T(share_of_largest), largest_, size), T(Real{control_.tiny}));
      // A parameter's weight that is not finite harms no other.
      worst = covey::max(worst, covey::abs(errors[k]) * scales_[k] / unit);
    }
    const Mask is_sound =
        all_finite<T>(trial_, lanes_.inputs.states) && all_finite(errors, lanes_.inputs.states);
    const T squared_error = covey::select(is_sound, worst * worst, T(HUGE_VAL));
    const T taken = covey::abs(from.h);
    const Mask accepted = open && (squared_error <= T(1) || taken <= T(2) * shortest_);
    T ideal = ideal_;
    T size = control_.next_size(taken, squared_error, accepted, ideal);
    // A step that was cut short to land says little about the next.
    set_where(accepted && lands, size, covey::max(size, size_));
    set_where(accepted && lands, ideal, T(0));
    set_where(open, size_, size);
    set_where(open, ideal_, ideal);
    return accepted;
  }

  AdjointLanes<Real>& lanes_;
  const Solver& solver_;
  const std::vector<int>& parameters_;
  double rtol_;  ///< the weights have no unit in which an atol alone would serve
  StepControl<Real> control_;
  Stepper stepper_;
  Rows<T, -1> trial_, errors_;
  Rows<T, -1> scales_;  ///< the size of each weight's input
  T size_{0}, ideal_{0}, shortest_{0}, largest_{0};
};

}  // namespace covey::reverse
