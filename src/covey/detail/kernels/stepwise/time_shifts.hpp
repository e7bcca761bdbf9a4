#pragma once

#include "covey/detail/kernels/stepwise/lanes.hpp"
#include "covey/detail/kernels/stepwise/rules.hpp"

namespace covey::stepwise {

/// The time of a stop, an event or a switch moves with the inputs. This holds that shift in each direction,
/// and adds to the tangents what it does to the states.
template <class System>
class TimeShifts {
 public:
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION TimeShifts(const System& system, const Rules& rules, Lanes<System>& lanes, Arena<T>& arena)
      : system_(system),
        rules_(rules),
        lanes_(lanes),
        when_(arena, 1 + directions()),
        of_root_(arena, directions()),
        found_(arena, directions()),
        of_conditions_(arena, directions() * system.features().conditions),
        derivative_(arena, directions() > 0 ? system.states() : 0) {}

  KOKKOS_FORCEINLINE_FUNCTION bool are_needed() const { return directions() > 0; }
  /// The time, and then its shifts.
  KOKKOS_FORCEINLINE_FUNCTION const T* when() { return when_; }

  KOKKOS_FORCEINLINE_FUNCTION void begin(const T& now) {
    when_[0] = now;
    for (int d = 0; d < directions(); ++d) shift(d) = of_root_[d] = T(0);
    has_root_ = nowhere<T>();
  }

  /// Each root has its own shift, and the first of an instant also gives that of a stop. An algebraic state
  /// cannot follow switches one at a time, so with any of those, switches that part ways have none.
  KOKKOS_FUNCTION void add_root(int condition, bool is_switch, const Mask& where) {
    if (!covey::any_of(where)) return;
    find(condition);
    for (int d = 0; d < directions(); ++d) {
      const Mask differs = covey::abs(found_[d] - of_root_[d]) > T(1e-3) * covey::abs(found_[d]);
      if (is_switch && system_.features().algebraic > 0)
        set_where(where && has_root_ && differs, found_[d], T(NAN));
      set_where(where, of_conditions_[condition * directions() + d], found_[d]);
      set_where(where && !has_root_, of_root_[d], found_[d]);
    }
    has_root_ = has_root_ || where;
    take_root(where);
  }

  KOKKOS_FUNCTION void take_root_of(int condition, const Mask& where) {
    for (int d = 0; d < directions(); ++d)
      set_where(where, shift(d), of_conditions_[condition * directions() + d]);
  }

  /// For a condition that stands on its root without having been located.
  KOKKOS_FUNCTION void take_condition(int condition, const Mask& where) {
    find(condition);
    for (int d = 0; d < directions(); ++d) set_where(where, shift(d), found_[d]);
  }

  KOKKOS_FUNCTION void take_root(const Mask& where) {
    for (int d = 0; d < directions(); ++d) set_where(where, shift(d), of_root_[d]);
  }

  KOKKOS_FUNCTION void take_t0(const Mask& where) {
    for (int d = 0; d < directions(); ++d) set_where(where, shift(d), T(d == rules_.t0_direction ? 1 : 0));
  }

  /// A sample that starts later is behind by its derivative.
  KOKKOS_FUNCTION void seed_t0(const Mask& where) {
    if (rules_.t0_direction < 0) return;
    note_derivative();
    const int n = system_.own_states();
    for (int k = 0; k < n; ++k)
      set_where(where, lanes_.y[(1 + rules_.t0_direction) * n + k], -derivative_[k]);
  }

  /// One past the last event stands for the start of the reductions.
  KOKKOS_FUNCTION void take_scheduled(int event, const Mask& where) {
    take_condition(system_.features().conditions + event, where);
  }

  /// Turns the tangents at a fixed time into those at the time that moves, or with a `sign` of -1 back.
  KOKKOS_FUNCTION void follow(const Mask& where, int sign) {
    note_derivative();
    add(where, [&](int k) { return T(sign) * derivative_[k]; });
  }

  /// This is called before a change of the switches, and `jump_to` after it.
  KOKKOS_FUNCTION void note_derivative() {
    call<Function::derivative>(system_, when_[0], lanes_.y, lanes_.constants, derivative_);
  }
  KOKKOS_FUNCTION void jump_to(const Mask& where, const T* derivative) {
    add(where, [&](int k) { return derivative_[k] - derivative[k]; });
  }

  /// The same for a change from the present modes to those that `note_derivative` saw.
  KOKKOS_FUNCTION void jump_from(const Mask& where, const T* derivative) {
    add(where, [&](int k) { return derivative[k] - derivative_[k]; });
  }

  /// Keeps the shifts of these samples' stops, for TangentIo.
  KOKKOS_FUNCTION void stop(const Mask& where) {
    for (int d = 0; d < directions() && rules_.can_stop; ++d)
      set_where(where, lanes_.y[(1 + directions()) * system_.own_states() + d], shift(d));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int directions() const { return system_.directions(); }
  KOKKOS_FORCEINLINE_FUNCTION T& shift(int direction) { return when_[1 + direction]; }

  KOKKOS_FUNCTION void find(int cause) {
    const Features features = system_.features();
    const T* positions = lanes_.memory + (features.events > 0 ? features.position(0) : 0);
    const int event = cause - features.conditions;
    call_for_event<Function::time_shifts>(system_, event < features.events ? event : -1, T(cause), when_[0],
                                          positions, lanes_.y, lanes_.constants, found_);
  }

  template <class Rate>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Mask& where, Rate rate) {
    const int n = system_.own_states();
    for (int k = 0; k < n; ++k) {
      const Mask moves = where && rate(k) != T(0);
      for (int d = 0; d < directions(); ++d) {
        T& tangent = lanes_.y[(1 + d) * n + k];
        set_where(moves && shift(d) != T(0), tangent, covey::fma(rate(k), shift(d), tangent));
      }
    }
  }

  static constexpr int known_directions = System::known_directions;

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
  Rows<T, (known_directions < 0 ? -1 : 1 + known_directions)> when_;
  Rows<T, known_directions> of_root_, found_;
  Rows<T, (known_directions < 0 ? -1 : known_directions * System::known_conditions)> of_conditions_;
  Rows<T, (known_directions != 0 ? System::known_states : 0)> derivative_;
  Mask has_root_ = nowhere<T>();
};

}  // namespace covey::stepwise
