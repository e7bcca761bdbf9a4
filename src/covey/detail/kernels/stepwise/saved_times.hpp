#pragma once

#include "covey/detail/kernels/stepwise/attempts.hpp"
#include "covey/detail/kernels/stepwise/helper_values.hpp"

namespace covey::stepwise {

/// Finds the states and helpers at the saved times within a step.
template <class System, class Stepper>
class SavedTimes {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  /// `has_sound_interpolant` is true if the error control covers the interpolant.
  KOKKOS_FUNCTION SavedTimes(const System& system, bool has_sound_interpolant, Lanes<System>& lanes,
                             const Stepper& stepper, StepPath<System, Stepper>& path,
                             StepJudge<System, Stepper>& judge, const Increments<System>& increments,
                             NoisySteps<System>& noisy_steps, HelperValues<System>& helpers)
      : system_(system),
        lanes_(lanes),
        stepper_(stepper),
        path_(path),
        judge_(judge),
        increments_(increments),
        noisy_steps_(noisy_steps),
        helpers_(helpers),
        has_sound_interpolant_(has_sound_interpolant) {}

  /// Saves the times that the step has passed, and that are less than `limit` from the origin.
  template <class Record>
  KOKKOS_FUNCTION void save(const Step<T>& step, const Mask& accepted, const T& limit, const Record& record) {
    Mask is_smooth = nowhere<T>();
    for (bool is_first = true; true; is_first = false) {
      const T theta = (lanes_.next_save - lanes_.elapsed) / step.from.h;
      const Mask is_due =
          accepted && theta <= covey::min(step.cut, T(1)) && lanes_.direction * lanes_.next_save < limit;
      if (!covey::any_of(is_due)) return;
      if constexpr (Stepper::has_loose_interpolant) {
        // A cubic is seldom good enough to be worth the test.
        if (is_first && !has_sound_interpolant_ && stepper_.dense_rows() > cubic_rows)
          is_smooth = judge_.has_good_interpolant(path_, step);
      }
      const T* y = state_to_save(step, covey::max(theta, T(0)), is_due, is_smooth);
      helpers_.evaluate(lanes_.origin + lanes_.next_save, y, lanes_.constants, lanes_.helpers);
      for (std::uint64_t due = zeros_of(covey::select(is_due, T(0), T(1))); due != 0; due &= due - 1)
        set_lane(lanes_.next_save, first_of(due), record.save(y, first_of(due)));
    }
  }

 private:
  /// An interpolant that the error control has not covered serves only for own states where it `is_smooth`.
  KOKKOS_FORCEINLINE_FUNCTION const T* state_to_save(const Step<T>& step, const T& theta,
                                                     [[maybe_unused]] const Mask& is_due,
                                                     [[maybe_unused]] const Mask& is_smooth) {
    if constexpr (Stepper::has_loose_interpolant) {
      if (!has_sound_interpolant_ && (system_.directions() > 0 || covey::any_of(is_due && !is_smooth))) {
        T* y = path_.by_shorter_step(step, theta, judge_.spare_rows());
        if (!covey::any_of(is_smooth)) return y;
        const T* interpolated = path_.at(step, theta);
        for (int k = 0; k < system_.own_states(); ++k) set_where(is_smooth, y[k], interpolated[k]);
        return y;
      }
    }
    T* y = path_.at(step, theta);
    if constexpr (Attempts<System, Stepper>::may_have_noise) {
      if (increments_.has_noise()) noisy_steps_.put_on_path(step, theta, is_due, y);
    }
    return y;
  }

  const System& system_;
  Lanes<System>& lanes_;
  const Stepper& stepper_;
  StepPath<System, Stepper>& path_;
  StepJudge<System, Stepper>& judge_;
  const Increments<System>& increments_;
  NoisySteps<System>& noisy_steps_;
  HelperValues<System>& helpers_;
  bool has_sound_interpolant_;
};

}  // namespace covey::stepwise
