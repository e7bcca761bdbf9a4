#pragma once

#include "covey/detail/kernels/stepwise/algebraic_states.hpp"
#include "covey/detail/kernels/stepwise/reductions.hpp"
#include "covey/detail/kernels/stepwise/root_search.hpp"
#include "covey/detail/kernels/stepwise/schedule.hpp"
#include "covey/detail/kernels/stepwise/single_switches.hpp"
#include "covey/detail/kernels/stepwise/sliding_switches.hpp"

namespace covey::stepwise {

/// What happens where the time stands still: events fire in the model's order, until none is due, and the
/// switches and algebraic states follow them.
template <class System, class Stepper>
class Instants {
 public:
  using Real = typename System::Real;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  /// How some lanes have come to an instant.
  struct Arrival {
    Mask here;
    Mask starts;      ///< at t0
    Mask located;     ///< at a root
    Mask at_once;     ///< see RootSearch
    const T* before;  ///< the conditions shortly before the root
    T now;
    T h;  ///< of the step
  };

  KOKKOS_FUNCTION Instants(const System& system, const Rules& rules, Lanes<System>& lanes,
                           TimeShifts<System>& time_shifts, Reductions<System>& reductions,
                           AlgebraicStates<System, Stepper>& algebraic, Arena<T>& arena)
      : schedule(system, rules, lanes, arena),
        shifts(time_shifts),
        system_(system),
        rules_(rules),
        lanes_(lanes),
        reductions_(reductions),
        algebraic_(algebraic),
        single_switches_(system, rules, lanes, shifts, reductions, arena),
        sliding_(system, rules, lanes, arena),
        is_pending_(arena, features().events),
        came_from_(arena, features().events),
        overshoot_(arena, features().events),
        actual_(arena, features().conditions),
        probed_(arena, features().conditions),
        approach_(arena, features().conditions),
        departure_(arena, features().conditions),
        modes_(arena, features().modes),
        earlier_y_(arena, features().events > 0 ? system.states() : 0),
        other_y_(arena, features().events > 0 ? system.states() : 0) {}

  /// The modes and the algebraic states, which may depend on each other.
  KOKKOS_FUNCTION void settle(const Mask& where, const T& now, bool is_start = false) {
    settle_modes(where, now);
    algebraic_.solve(where, now, is_start, [&](const Mask& moved) { settle_modes(moved, now); });
  }

  /// Leaves the new derivative in `derivative`. `record.keep(event, lane, now)` is told of a firing that is
  /// kept, and `record.note_peaks()` of each new state.
  template <class Record>
  COVEY_CALLED_FUNCTION void pass(const Arrival& arrival, T* derivative, const Record& record) {
    const T switch_overshoot = overshoot_of_switches(arrival);
    algebraic_.note_branch(arrival.now);
    find_shifts(arrival.located, arrival.before, arrival.now);
    if (shifts.are_needed() && covey::any_of(arrival.starts)) begin_tangents(arrival.starts);
    if (reductions_.exist()) start_reductions(arrival);
    if (sliding_.exist()) sliding_.note_before_events(arrival.now);
    const bool may_turn = features().events > 0 && fire_events(arrival, record);
    if (may_turn) {
      call<Function::derivative>(system_, arrival.now, earlier_y_, lanes_.constants, derivative);
      measure_rates(arrival, earlier_y_, derivative, approach_);
    }
    const Mask stop_has_root = arrival.located && lanes_.outcome == T(0);
    if (sliding_.exist())
      sliding_.ask(arrival.here, arrival.now, [&](int k) { return was_located(arrival, k); });
    before_settling(arrival, stop_has_root, derivative);
    if (sliding_.exist()) lanes_.hand_over_modes(features());
    settle(arrival.here, arrival.now);
    call<Function::derivative>(system_, arrival.now, lanes_.y, lanes_.constants, derivative);
    if (may_turn) hold_those_that_turn(arrival, derivative);
    if (features().conditions > 0) renew_values(arrival, switch_overshoot);
    lanes_.end(arrival.here && lanes_.stop > T(0), Status::stopped);
    count_crowding(arrival);
    if (shifts.are_needed() && features().modes > 0) shifts.jump_to(arrival.here, derivative);
    if (reductions_.exist()) reductions_.note_instant(arrival.here, arrival.now);
    if (shifts.are_needed()) {
      if (reductions_.exist()) reductions_.after_change(arrival.here, shifts.when());
      shifts.take_root(stop_has_root);
      shifts.stop(arrival.here && lanes_.stop > T(0));
    }
    const Mask starts = arrival.starts && lanes_.outcome == T(0);
    if (single_switches_.matter() && covey::any_of(starts)) {
      single_switches_.flip_those_at_start(starts, arrival.now, derivative);
      lanes_.hand_over_modes(features());
    }
    if (shifts.are_needed() || lanes_.is_taped())
      call<Function::derivative>(system_, arrival.now, lanes_.y, lanes_.constants, derivative);
  }

  /// Comes after `shifts.begin`.
  KOKKOS_FUNCTION void begin_tangents(const Mask& starts) {
    shifts.seed_t0(starts);
    shifts.take_t0(starts);
  }

  /// Comes before any change at an instant.
  KOKKOS_FUNCTION void find_shifts(const Mask& located, const T* before, const T& now) {
    const auto has_root = [&](int k) {
      return located && fires<T>(rules_.watches[k].trigger, before[k], value(k));
    };
    shifts.begin(now);
    for (int k = 0; k < features().conditions && shifts.are_needed(); ++k)
      shifts.add_root(k, k >= rules_.first_switch, has_root(k));
    for (int k = features().conditions - 1; k >= 0 && lanes_.is_taped(); --k)
      lanes_.add_to_tape(system_, Tape<T>::Kind::root, k, has_root(k), nullptr, 0, now, T(1));
  }

  Schedule<System> schedule;
  TimeShifts<System>& shifts;

 private:
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  static constexpr Real tiny = on_root<Real>;
  /// At one instant. More than a list of times can hold.
  static constexpr int most_firings = 1 << 17;

  KOKKOS_FORCEINLINE_FUNCTION Features features() const { return system_.features(); }
  KOKKOS_FORCEINLINE_FUNCTION T& value(int condition) { return lanes_.memory[condition]; }
  KOKKOS_FORCEINLINE_FUNCTION static T sign_of(const T& x) { return covey::select(x < T(0), T(-1), T(1)); }

  KOKKOS_FUNCTION void settle_modes(const Mask& where, const T& now) {
    if (features().modes == 0) return;
    call<Function::modes>(system_, now, lanes_.y, lanes_.constants, modes_);
    for (int k = 0; k < features().modes; ++k) set_where(where, lanes_.memory[features().mode(k)], modes_[k]);
    lanes_.hand_over_modes(features());
    if (!sliding_.exist()) return;
    // Whether a switch slides depends on the others, which have only now flipped.
    call<Function::modes>(system_, now, lanes_.y, lanes_.constants, modes_);
    for (int k = 0; k < features().modes; ++k) {
      T& mode = lanes_.memory[features().mode(k)];
      set_where(where && mode != covey::floor(mode), mode, modes_[k]);
    }
    lanes_.hand_over_modes(features());
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask was_located(const Arrival& arrival, int k) {
    return arrival.located && fires<T>(rules_.watches[k].trigger, arrival.before[k], value(k));
  }

  /// For their tangents, this counts as coming before the events of its instant.
  KOKKOS_FUNCTION void start_reductions(const Arrival& arrival) {
    const Mask starts = arrival.here && schedule.starts_reductions();
    if (!covey::any_of(starts)) return;
    const Mask has_own_time = starts && schedule.reduces_from_given_time();
    if (shifts.are_needed() && covey::any_of(has_own_time))
      shifts.take_scheduled(features().events, has_own_time);
    reductions_.start(starts, shifts.when());
  }

  KOKKOS_FORCEINLINE_FUNCTION void before_settling(const Arrival& arrival, const Mask& takes_root,
                                                   T* derivative) {
    if (!shifts.are_needed() && !lanes_.is_taped()) return;
    const auto has_root = [&](int k) { return takes_root && was_located(arrival, k); };
    shifts.take_root(takes_root);
    const T last = single_switches_.matter()
                       ? single_switches_.flip_all_but_last(arrival.now, has_root, derivative)
                       : T(-1);
    if (lanes_.is_taped()) {
      T first(-1);
      for (int k = features().conditions - 1; k >= 0; --k) set_where(has_root(k), first, T(k));
      lanes_.add_to_tape(system_, Tape<T>::Kind::settling, 0, arrival.here,
                         lanes_.memory + features().mode(0), features().modes, arrival.now,
                         covey::select(last < T(0), first, last), first);
    }
    if (!shifts.are_needed()) return;
    if (features().modes > 0) shifts.note_derivative();
    if (reductions_.exist()) reductions_.before_change(arrival.here, shifts.when());
  }

  KOKKOS_FUNCTION T overshoot_of_switches(const Arrival& arrival) {
    T largest(0);
    for (int k = rules_.first_switch; k < features().conditions; ++k)
      set_where(was_located(arrival, k), largest, covey::max(largest, value(k)));
    return largest;
  }

  KOKKOS_FUNCTION void note_located_events(const Arrival& arrival) {
    for (int event = 0; event < features().events; ++event) {
      const int k = rules_.events[event].condition;
      if (k < 0) continue;
      came_from_[event] = covey::select(was_located(arrival, k), sign_of(arrival.before[k]), T(0));
      is_pending_[event] = covey::abs(came_from_[event]);
    }
    call<Function::conditions>(system_, arrival.now, lanes_.y, lanes_.constants, actual_);
    for (int event = 0; event < features().events; ++event) {
      if (const int k = rules_.events[event].condition; k >= 0) overshoot_[event] = covey::abs(actual_[k]);
    }
    for (int k = 0; k < system_.states(); ++k) earlier_y_[k] = lanes_.y[k];
  }

  /// Such an event fires as long as its comparison holds.
  KOKKOS_FORCEINLINE_FUNCTION bool has_comparison(int event) const {
    const int k = rules_.events[event].condition;
    return k >= 0 && rules_.watches[k].trigger == Trigger::when;
  }

  KOKKOS_FUNCTION Mask is_first_that_holds(int event, const Mask& where) {
    Mask is_first = where && actual_[rules_.events[event].condition] > T(0);
    for (int earlier = 0; earlier < event && covey::any_of(is_first); ++earlier) {
      if (has_comparison(earlier)) is_first = is_first && !(actual_[rules_.events[earlier].condition] > T(0));
    }
    return is_first;
  }

  /// A curved wall puts a noisy path back on its root only to a rounding error, and may do so for ever.
  KOKKOS_FORCEINLINE_FUNCTION Mask is_back_on_wall(int event) {
    if (features().processes == 0) return nowhere<T>();
    return came_from_[event] != T(0) && is_pending_[event] == T(0) &&
           actual_[rules_.events[event].condition] <= T(16) * overshoot_[event];
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask is_due(const Arrival& arrival, int event) {
    if (has_comparison(event))
      return is_first_that_holds(event, arrival.here && lanes_.outcome == T(0) && !is_back_on_wall(event));
    if (rules_.events[event].condition >= 0) return lanes_.outcome == T(0) && is_pending_[event] > T(0);
    lanes_.end(arrival.here && schedule.has_no_time(event), Status::non_finite);
    return arrival.here && lanes_.outcome == T(0) && schedule.is_due(event);
  }

  /// Returns whether an event may have turned a path around on its own root.
  template <class Record>
  KOKKOS_FORCEINLINE_FUNCTION bool fire_events(const Arrival& arrival, const Record& record) {
    const bool has_conditions = rules_.first_switch > 0;
    if (has_conditions) note_located_events(arrival);
    fire_due_events(arrival, record);
    return has_conditions && covey::any_of(has_changed_on_a_root());
  }

  template <class Record>
  KOKKOS_FUNCTION void fire_due_events(const Arrival& arrival, const Record& record) {
    T firings(0);
    for (bool may_be_more = true; may_be_more;) {
      may_be_more = false;
      for (int event = schedule.next_candidate(0, arrival.here); event < features().events;
           event = schedule.next_candidate(event + 1, arrival.here)) {
        for (Mask due = is_due(arrival, event); covey::any_of(due); due = is_due(arrival, event)) {
          if (reductions_.exist()) note_between_firings(due && firings > T(0), arrival.now);
          fire(event, due, arrival.now, record);
          set_where(due, firings, firings + T(1));
          lanes_.end(firings >= T(int{most_firings}), Status::chattering);
          may_be_more = true;
        }
      }
    }
  }

  /// What one event leaves and the next overwrites is a part of the path too.
  KOKKOS_FUNCTION void note_between_firings(const Mask& where, const T& now) {
    if (!covey::any_of(where)) return;
    if (features().modes > 0) call<Function::modes>(system_, now, lanes_.y, lanes_.constants, modes_);
    for (int k = 0; k < features().modes; ++k) lanes_.constants[k] = modes_[k];
    reductions_.note_instant(where, now);
    lanes_.hand_over_modes(features());
  }

  template <class Record>
  KOKKOS_FUNCTION void fire(int event, const Mask& due, const T& now, const Record& record) {
    const EventRule& rule = rules_.events[event];
    const T marked = covey::select(due, T(1), T(0));
    for (std::uint64_t left = rule.keep > 0 ? zeros_of(T(1) - marked) : 0; left != 0; left &= left - 1)
      record.keep(event, first_of(left), now);
    T& count = lanes_.memory[features().count(event)];
    count = count + marked;
    assign(event, due);
    record.note_peaks();
    if (algebraic_.exist()) settle(due, now);
    if (rule.condition < 0) {
      schedule.pass(event, due);
    } else {
      set_where(due, is_pending_[event], T(0));
      lanes_.memory[features().position(event)] = count;
    }
    if (rules_.first_switch > 0) follow_jump(event, due, now);
    if (rule.stop == 0) return;
    const Mask is_last = due && count >= T(rule.stop_after);
    set_where(is_last && lanes_.stop == T(0), lanes_.stop, T(rule.stop));
    lanes_.end(is_last, Status::stopped);
  }

  /// An event that another has set off shares its shift.
  KOKKOS_FUNCTION void assign(int event, const Mask& due) {
    if (lanes_.is_taped())
      lanes_.add_to_tape(system_, Tape<T>::Kind::firing, event, due, nullptr, 0, *shifts.when(),
                         lanes_.memory[features().position(event)],
                         rules_.events[event].condition >= 0 ? covey::abs(came_from_[event]) : T(0));
    if (shifts.are_needed()) {
      if (rules_.events[event].condition < 0) {
        shifts.take_scheduled(event, due);
      } else {
        shifts.take_root_of(rules_.events[event].condition, due && came_from_[event] != T(0));
      }
      if (reductions_.exist()) reductions_.before_change(due, shifts.when());
      shifts.follow(due, 1);
    }
    call_for_event<Function::after_event>(system_, event, T(event), shifts.when(),
                                          lanes_.memory + features().position(0), lanes_.y, lanes_.constants,
                                          other_y_);
    const Mask is_sound = all_finite<T>(other_y_, system_.own_states());
    lanes_.end(due && !is_sound, Status::non_finite);
    for (int k = 0; k < system_.states(); ++k) set_where(due && is_sound, lanes_.y[k], other_y_[k]);
    if (!shifts.are_needed()) return;
    shifts.follow(due, -1);
    if (reductions_.exist()) reductions_.after_change(due, shifts.when());
  }

  /// A value that an event takes across zero has crossed, unless it is that event's own.
  KOKKOS_FUNCTION void follow_jump(int cause, const Mask& due, const T& now) {
    call<Function::conditions>(system_, now, lanes_.y, lanes_.constants, probed_);
    const auto crosses = [&](int k) {
      return due && probed_[k] != actual_[k] && fires<T>(rules_.watches[k].trigger, value(k), probed_[k]);
    };
    for (int k = 0; k < features().stops; ++k) {
      if (rules_.watches[k].trigger != Trigger::when)
        set_where(crosses(k) && lanes_.stop == T(0), lanes_.stop, T(k + 1));
    }
    for (int event = 0; event < features().events; ++event) {
      const int k = rules_.events[event].condition;
      if (k >= 0 && event != cause) set_where(crosses(k), is_pending_[event], T(1));
    }
    for (int k = 0; k < rules_.first_switch; ++k) {
      set_where(due && probed_[k] != actual_[k], value(k), probed_[k]);
      actual_[k] = probed_[k];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask is_still_on_root(int event) {
    if (has_comparison(event)) return nowhere<T>();
    return came_from_[event] != T(0) &&
           covey::abs(actual_[rules_.events[event].condition]) <= overshoot_[event];
  }

  KOKKOS_FUNCTION Mask has_changed_on_a_root() {
    Mask is_on_root = nowhere<T>();
    for (int event = 0; event < features().events; ++event) {
      if (rules_.events[event].condition >= 0) is_on_root = is_on_root || is_still_on_root(event);
    }
    if (!covey::any_of(is_on_root)) return is_on_root;
    Mask has_changed = nowhere<T>();
    for (int k = 0; k < system_.own_states(); ++k) has_changed = has_changed || lanes_.y[k] != earlier_y_[k];
    return is_on_root && has_changed;
  }

  /// How the conditions change along the tangent of the path, by a central difference.
  KOKKOS_FUNCTION void measure_rates(const Arrival& arrival, const T* y, const T* derivative, T* out) {
    const auto evaluate = [&](const T& ahead, T* values) {
      for (int k = 0; k < system_.states(); ++k) other_y_[k] = covey::fma(ahead, derivative[k], y[k]);
      call<Function::conditions>(system_, arrival.now + ahead, other_y_, lanes_.constants, values);
    };
    evaluate(T(-0.0625) * arrival.h, probed_);
    T* const behind = out;
    for (int k = 0; k < rules_.first_switch; ++k) behind[k] = probed_[k];
    evaluate(T(0.0625) * arrival.h, probed_);
    for (int k = 0; k < rules_.first_switch; ++k) out[k] = probed_[k] - behind[k];
  }

  /// A ball that has bounced lies a rounding error below the floor, and must count as above it.
  KOKKOS_FUNCTION void hold_those_that_turn(const Arrival& arrival, const T* derivative) {
    for (int event = 0; event < features().events; ++event) {
      if (rules_.events[event].condition >= 0) set_where(!is_still_on_root(event), came_from_[event], T(0));
    }
    measure_rates(arrival, lanes_.y, derivative, departure_);
    for (int event = 0; event < features().events; ++event) {
      const int k = rules_.events[event].condition;
      if (k < 0) continue;
      const T& side = came_from_[event];
      const Mask turns = side != T(0) && side * departure_[k] >= T(0) && departure_[k] != approach_[k];
      set_where(turns, value(k), side * T(Real{tiny}));
      // The last bounce was smaller than the method's error, and this one would send the ball through.
      lanes_.end(side * approach_[k] > T(0) && side * departure_[k] < T(0), Status::chattering);
    }
  }

  KOKKOS_FUNCTION void renew_values(const Arrival& arrival, const T& switch_overshoot) {
    for (int k = 0; k < rules_.first_switch; ++k) {
      if (rules_.watches[k].trigger == Trigger::when && k >= features().stops) {
        set_where(arrival.here, value(k), covey::min(actual_[k], T(0)));
      } else if (rules_.watches[k].trigger == Trigger::when) {
        set_where(arrival.here && value(k) > T(0) && lanes_.stop == T(0), lanes_.stop, T(k + 1));
      } else {
        // From exactly zero it could turn back unseen.
        const Mask has_reached_zero = arrival.located && value(k) == T(0) && arrival.before[k] != T(0);
        set_where(has_reached_zero, value(k), sign_of(arrival.before[k]) * T(-tiny));
      }
    }
    if (features().modes == 0) return;
    call<Function::conditions>(system_, arrival.now, lanes_.y, lanes_.constants, probed_);
    for (int k = rules_.first_switch; k < features().conditions; ++k) {
      const Mask is_on_root = switch_overshoot > T(0) && probed_[k] >= T(-2) * switch_overshoot;
      set_where(arrival.here, value(k), covey::select(is_on_root, T(-tiny), covey::min(probed_[k], T(0))));
    }
  }

  /// Each condition may fire once or twice within a rounding error by chance. More than that is endless.
  KOKKOS_FUNCTION void count_crowding(const Arrival& arrival) {
    T& crowding = lanes_.memory[features().mark(crowding_row)];
    T& last = lanes_.memory[features().mark(last_instant_row)];
    const T least_gap = T(16 * epsilon) * covey::max(covey::abs(arrival.now), covey::abs(lanes_.elapsed));
    const Mask is_crowded = arrival.at_once || covey::abs(arrival.now - last) <= least_gap;
    set_where(arrival.here, crowding, covey::select(arrival.located && is_crowded, crowding + T(1), T(0)));
    set_where(arrival.located, last, arrival.now);
    lanes_.end(arrival.located && crowding >= T(16 + 2 * features().conditions), Status::chattering);
  }

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
  Reductions<System>& reductions_;
  AlgebraicStates<System, Stepper>& algebraic_;
  SingleSwitches<System> single_switches_;
  SlidingSwitches<System> sliding_;
  // For each event that has a crossing, these say whether it is due, and if it was located, from which side
  // and how far past zero.
  Rows<T, System::known_events> is_pending_, came_from_, overshoot_;
  Rows<T, System::known_conditions>
      actual_;  ///< the conditions' values, with none standing for "on its root"
  Rows<T, System::known_conditions> probed_, approach_, departure_;
  Rows<T, System::known_modes> modes_;
  Rows<T, (System::known_events != 0 ? System::known_states : 0)> earlier_y_, other_y_;
};

}  // namespace covey::stepwise
