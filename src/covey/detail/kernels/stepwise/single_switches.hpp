#pragma once

#include "covey/detail/kernels/stepwise/reductions.hpp"
#include "covey/detail/kernels/stepwise/time_shifts.hpp"

namespace covey::stepwise {

/// Switches that flip at one time may part ways as an input moves, so for the derivatives each flips by
/// itself, with its own shift. This changes only the modes among the constants, which Instants then sets
/// again.
template <class System>
class SingleSwitches {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION SingleSwitches(const System& system, const Rules& rules, Lanes<System>& lanes,
                                 TimeShifts<System>& shifts, Reductions<System>& reductions, Arena<T>& arena)
      : system_(system),
        rules_(rules),
        lanes_(lanes),
        shifts_(shifts),
        reductions_(reductions),
        goal_(arena, features().modes),
        earlier_(arena, features().modes),
        distances_(arena, features().conditions) {}

  KOKKOS_FORCEINLINE_FUNCTION bool matter() const {
    return features().modes > 0 && (shifts_.are_needed() || lanes_.is_taped());
  }

  /// Flips all but the last of the switches that `was_located(k)`, and takes the shift of that one. Returns
  /// its number, or -1. `derivative` is free to be used.
  template <class WasLocated>
  KOKKOS_FUNCTION T flip_all_but_last(const T& now, WasLocated was_located, T* derivative) {
    T last(-1);
    for (int k = rules_.first_switch; k < features().conditions; ++k) set_where(was_located(k), last, T(k));
    bool has_goal = false;
    Mask has_begun_to_slide = nowhere<T>();
    for (int k = rules_.first_switch; k < features().conditions; ++k) {
      if (!covey::any_of(was_located(k))) continue;
      shifts_.take_root_of(k, was_located(k));
      if (covey::any_of(has_begun_to_slide)) take_own_shift(k, was_located(k) && has_begun_to_slide, now);
      const Mask where = was_located(k) && last > T(k);
      if (!covey::any_of(where) || features().algebraic > 0) continue;
      if (!has_goal) find_goal(now);
      has_goal = true;
      const T& goal = goal_[rules_.watches[k].first_mode];
      if (rules_.watches[k].sliding != Sliding::never)
        has_begun_to_slide = has_begun_to_slide || (where && goal != covey::floor(goal));
      if (has_reductions()) reductions_.before_change(where, shifts_.when());
      flip(k, where, now, was_located, derivative);
      if (shifts_.are_needed()) shifts_.jump_to(where, derivative);
      if (has_reductions()) reductions_.after_change(where, shifts_.when());
      add_to_tape(k, where, now, 1);
    }
    return last;
  }

  /// A switch that flips at t0 itself counts as flipping just after it, as it would if its time moved on.
  KOKKOS_FUNCTION void flip_those_at_start(const Mask& starts, const T& now, T* derivative) {
    if (features().algebraic > 0) return;
    const T instant = covey::fma(T(4 * std::numeric_limits<Real>::epsilon()), covey::abs(now), T(1e-25));
    call<Function::modes>(system_, now - lanes_.direction * instant, lanes_.y, lanes_.constants, goal_);
    for (int k = rules_.first_switch; k < features().conditions; ++k) {
      Mask where = starts && differs_from_goal(k);
      if (!covey::any_of(where)) continue;
      call<Function::conditions>(system_, now, lanes_.y, lanes_.constants, distances_);
      where = where && distances_[k] == T(0);
      if (!covey::any_of(where)) continue;
      take_own_shift(k, where, now);
      if (has_reductions()) reductions_.before_going_back(shifts_.when());
      flip(k, where, now, [&](int /*other*/) { return nowhere<T>(); }, derivative);
      if (shifts_.are_needed()) shifts_.jump_from(where, derivative);
      if (has_reductions()) reductions_.after_going_back(where, shifts_.when());
      add_to_tape(k, where, now, -1);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Features features() const { return system_.features(); }
  KOKKOS_FORCEINLINE_FUNCTION bool has_reductions() const {
    return shifts_.are_needed() && reductions_.exist();
  }

  /// The memory's modes say where the states may slide.
  KOKKOS_FUNCTION void find_goal(const T& now) {
    for (int mode = 0; mode < features().modes; ++mode) earlier_[mode] = lanes_.constants[mode];
    lanes_.hand_over_modes(features());
    call<Function::modes>(system_, now, lanes_.y, lanes_.constants, goal_);
    for (int mode = 0; mode < features().modes; ++mode) lanes_.constants[mode] = earlier_[mode];
  }

  /// From the present modes and tangents. A switch that slides changes how fast the states near another.
  KOKKOS_FUNCTION void take_own_shift(int condition, const Mask& where, const T& now) {
    if (shifts_.are_needed()) shifts_.take_condition(condition, where);
    if (lanes_.is_taped())
      lanes_.add_to_tape(system_, Tape<T>::Kind::root, condition, where, nullptr, 0, now, T(0));
  }

  KOKKOS_FUNCTION Mask differs_from_goal(int condition) {
    Mask differs = nowhere<T>();
    for (int mode = rules_.watches[condition].first_mode; mode < rules_.watches[condition].end_mode; ++mode)
      differs = differs || lanes_.constants[mode] != goal_[mode];
    return differs;
  }

  /// A later switch that this takes off its side follows at once, as `mod(t, 24) < 1` follows its `floor`,
  /// unless it `has_own_root`. Leaves the new derivative in `derivative`.
  template <class HasOwnRoot>
  KOKKOS_FUNCTION void flip(int condition, const Mask& where, const T& now, HasOwnRoot has_own_root,
                            T* derivative) {
    for (int mode = 0; mode < features().modes; ++mode) earlier_[mode] = lanes_.constants[mode];
    if (shifts_.are_needed()) shifts_.note_derivative();
    for (int k = condition; k < features().conditions; ++k) {
      const Mask flips =
          k == condition ? where : where && distances_[k] > T(0) && !has_own_root(k) && differs_from_goal(k);
      if (!covey::any_of(flips)) continue;
      for (int mode = rules_.watches[k].first_mode; mode < rules_.watches[k].end_mode; ++mode)
        set_where(flips, lanes_.constants[mode], goal_[mode]);
      call<Function::conditions>(system_, now, lanes_.y, lanes_.constants, distances_);
    }
    call<Function::derivative>(system_, now, lanes_.y, lanes_.constants, derivative);
  }

  KOKKOS_FUNCTION void add_to_tape(int condition, const Mask& where, const T& now, int sign) {
    if (lanes_.is_taped())
      lanes_.add_to_tape(system_, Tape<T>::Kind::flip, condition, where, earlier_, features().modes, now,
                         T(sign));
  }

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
  TimeShifts<System>& shifts_;
  Reductions<System>& reductions_;
  Rows<T, System::known_modes> goal_, earlier_;
  Rows<T, System::known_conditions> distances_;
};

}  // namespace covey::stepwise
