#pragma once

#include "covey/detail/kernels/stepwise/lanes.hpp"
#include "covey/detail/kernels/stepwise/rules.hpp"

namespace covey::stepwise {

/// Says which switches the states stand on at an instant. The model then decides whether they slide there:
/// see passes/sliding.hpp.
template <class System>
class SlidingSwitches {
 public:
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION SlidingSwitches(const System& system, const Rules& rules, Lanes<System>& lanes,
                                  Arena<T>& arena)
      : system_(system),
        rules_(rules),
        lanes_(lanes),
        before_(arena, has_events() ? features().conditions : 0),
        after_(arena, has_events() ? features().conditions : 0) {}

  KOKKOS_FORCEINLINE_FUNCTION bool exist() const { return features().modes > 0 && rules_.may_slide; }

  KOKKOS_FUNCTION void note_before_events(const T& now) {
    if (has_events()) measure_distances(now, before_);
  }

  /// They stand on those that `was_located(k)` and those that they slide on, unless an event has moved them.
  /// This sets the modes in the memory, and leaves those among the constants.
  template <class WasLocated>
  KOKKOS_FUNCTION void ask(const Mask& here, const T& now, WasLocated was_located) {
    if (has_events()) measure_distances(now, after_);
    for (int k = rules_.first_switch; k < features().conditions; ++k) {
      const Watch& watch = rules_.watches[k];
      if (watch.sliding == Sliding::never) continue;
      T& mode = lanes_.memory[features().mode(watch.first_mode)];
      const T lower = watch.sliding == Sliding::between_booleans ? T(0)
                      : watch.sliding == Sliding::below          ? mode - T(1)
                                                                 : mode;
      const T asked = lower + covey::select(lanes_.direction > T(0), T(sliding_forward), T(sliding_backward));
      set_where(was_located(k) && mode == covey::floor(mode), mode, asked);
      if (has_events()) set_where(here && after_[k] != before_[k], mode, covey::floor(mode));
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Features features() const { return system_.features(); }
  KOKKOS_FORCEINLINE_FUNCTION bool has_events() const {
    return features().events > 0 && features().modes > 0;
  }

  /// While a state slides, its condition tells when that ends, and not how far away the switch is.
  KOKKOS_FUNCTION void measure_distances(const T& now, T* out) {
    for (int k = rules_.first_switch; k < features().conditions; ++k) {
      if (rules_.watches[k].sliding == Sliding::never) continue;
      T& mode = lanes_.constants[rules_.watches[k].first_mode];
      mode = covey::floor(mode);
    }
    call<Function::conditions>(system_, now, lanes_.y, lanes_.constants, out);
    lanes_.hand_over_modes(features());
  }

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
  Rows<T, (System::known_events != 0 && System::known_modes != 0 ? System::known_conditions : 0)> before_,
      after_;
};

}  // namespace covey::stepwise
