#pragma once

#include "covey/kernels/stepwise/lanes.hpp"
#include "covey/steppers/step_control.hpp"
#include "covey/steppers/system.hpp"

namespace covey::stepwise {

/// Makes the algebraic states solve their equations at an instant, by Newton's method with Deuflhard's
/// damping. Its matrix is that of a step so short that no other state can move.
template <class System, class Stepper>
class AlgebraicStates {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION AlgebraicStates(const System& system, const StepControl<Real>& control, Stepper& stepper,
                                  Lanes<System>& lanes, Arena<T>& arena)
      : system_(system),
        control_(control),
        stepper_(stepper),
        lanes_(lanes),
        correction_(arena, exist() ? system.states() : 0),
        trial_(arena, exist() ? system.states() : 0),
        rest_(arena, exist() ? system.states() : 0) {}

  KOKKOS_FORCEINLINE_FUNCTION bool exist() const {
    return Stepper::is_implicit && system_.features().algebraic > 0;
  }

  /// `moved(where)` is told of each change. After the start, states that are about as right as a step leaves
  /// them stay as they are, since a move could take a condition back across the root that it has just passed.
  template <class Moved>
  KOKKOS_FORCEINLINE_FUNCTION void solve([[maybe_unused]] const Mask& where, [[maybe_unused]] const T& now,
                                         [[maybe_unused]] bool is_start, [[maybe_unused]] Moved moved) {
    if constexpr (Stepper::is_implicit && System::known_algebraic != 0) {
      if (exist()) iterate(where && lanes_.outcome == T(0), now, is_start, moved);
    }
  }

 private:
  static constexpr int known = System::known_algebraic != 0 ? System::known_states : 0;
  static constexpr int most_iterations = 200;
  static constexpr int most_halvings = 60;
  static constexpr int slack = 10;

  template <class Moved>
  COVEY_CALLED_FUNCTION void iterate(Mask open, const T& now, bool is_start, Moved moved) {
    for (int iteration = 0; iteration < most_iterations && covey::any_of(open); ++iteration) {
      stepper_.matrix().evaluate({now, T(0), lanes_.y, lanes_.constants});
      stepper_.matrix().factor(T(1e20), T(1));
      const T size = correct(now, lanes_.y, correction_);
      const Mask stays = !is_start && iteration == 0 ? size <= T(int{slack}) : nowhere<T>();
      const Mask converges = size <= T(1) || stays;
      const T share = covey::select(converges, T(1), damping(open && !converges, now, size));
      lanes_.end(open && share == T(0), Status::inconsistent);
      open = open && share > T(0);
      for (int k = 0; k < system_.states(); ++k) {
        if (!is_algebraic(k)) continue;
        set_where(k < system_.own_states() ? open && !stays : open, lanes_.y[k],
                  covey::fma(share, correction_[k], lanes_.y[k]));
      }
      moved(open && !converges);
      open = open && !converges;
    }
    lanes_.end(open, Status::inconsistent);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_algebraic(int k) const {
    return k % system_.own_states() >= system_.own_states() - system_.features().algebraic;
  }

  /// Writes Newton's correction at these states, and returns its size in tolerances.
  KOKKOS_FUNCTION T correct(const T& now, const T* y, T* out) {
    system_.code().derivative(now, y, lanes_.constants, out);
    for_each_differential(system_, [&](int k) { out[k] = T(0); });
    stepper_.matrix().solve(out);
    T size(0);
    for (int k = system_.own_states() - system_.features().algebraic; k < system_.own_states(); ++k) {
      const T magnitude = covey::max(covey::abs(lanes_.y[k]), covey::abs(lanes_.y[k] + correction_[k]));
      size = size + covey::abs(out[k]) / control_.unit(magnitude, k);
    }
    return size / T(system_.features().algebraic);
  }

  /// The share of the correction after which less remains to be corrected; 0 if there is none.
  KOKKOS_FUNCTION T damping(const Mask& where, const T& now, const T& size) {
    Mask open = where && size < T(HUGE_VAL);
    T found(0);
    Real share = 1;
    for (int halving = 0; halving < most_halvings && covey::any_of(open); ++halving, share /= 2) {
      for (int k = 0; k < system_.states(); ++k)
        trial_[k] = is_algebraic(k) ? covey::fma(T(share), correction_[k], lanes_.y[k]) : lanes_.y[k];
      const Mask is_better = open && correct(now, trial_, rest_) < T(1 - share / 4) * size;
      set_where(is_better, found, T(share));
      open = open && !is_better;
    }
    return found;
  }

  const System& system_;
  const StepControl<Real>& control_;
  Stepper& stepper_;
  Lanes<System>& lanes_;
  Rows<T, known> correction_, trial_, rest_;
};

}  // namespace covey::stepwise
