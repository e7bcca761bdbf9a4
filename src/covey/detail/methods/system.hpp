#pragma once

// A system is a model as the general steppers see it: functions over arrays of its number type `T`, and the
// lengths of those arrays. ThreadSystem is one for a lone sample, and BankSystem one for a CPU's bank.
// Its `states` include any Tangents, and its `own_states` are the first of them.

#include "covey/detail/methods/model_on_rows.hpp"
#include "covey/detail/methods/sparse_pattern.hpp"

namespace covey {

/// One sample, with lengths that the compiler knows, so that a GPU can hold its arrays in registers.
template <class M, class RealType>
struct ThreadSystem {
  using Real = RealType;
  using T = Real;
  static constexpr int lanes = 1;
  static constexpr int known_states = model_parts::State<M, T>::size;
  static constexpr int known_own_states = model_parts::own_states<M>();
  static constexpr int known_directions = model_parts::directions<M>();
  static constexpr int known_parameters = model_parts::Parameters<M, T>::size;
  static constexpr int known_constants = model_parts::Constants<M, T>::size;
  static constexpr int known_stops = model_parts::stop_count<M>;
  using Own = model_parts::OwnModel<M>;
  static constexpr int known_conditions = model_parts::features_of<Own>().conditions;
  static constexpr int known_modes = model_parts::features_of<Own>().modes;
  static constexpr int known_events = model_parts::features_of<Own>().events;
  static constexpr int known_helpers = model_parts::features_of<Own>().helpers;
  static constexpr int known_helper_rows = model_parts::features_of<Own>().helper_rows(known_directions);
  static constexpr int known_algebraic = model_parts::features_of<Own>().algebraic;
  static constexpr int known_processes = model_parts::features_of<Own>().processes;
  static constexpr int known_step_inputs = model_parts::features_of<Own>().step_inputs;
  static constexpr int known_loadings = model_parts::features_of<Own>().loadings;
  static constexpr int known_schedule = known_events + schedule_rows;
  static constexpr int known_memory =
      model_parts::features_of<Own>().memory_rows(known_helpers, known_directions);
  static constexpr bool may_take_quiet_steps = has_quiet_steps<M>;
  static constexpr int known_clock = quiet::clock_rows;
  static constexpr bool may_be_taped = false;
  static constexpr bool has_hazards = model_parts::features_of<Own>().has_hazards;

  M model;

  KOKKOS_FUNCTION static constexpr int states() { return known_states; }
  KOKKOS_FUNCTION static constexpr int own_states() { return known_own_states; }
  KOKKOS_FUNCTION static constexpr int directions() { return known_directions; }
  KOKKOS_FUNCTION static constexpr int parameters() { return known_parameters; }
  KOKKOS_FUNCTION static constexpr int constants() { return known_constants; }
  KOKKOS_FUNCTION static constexpr Features features() {
    return {known_stops,     known_conditions, known_modes,       known_events,   known_helpers,
            known_algebraic, known_processes,  known_step_inputs, known_loadings, has_hazards};
  }
  KOKKOS_FUNCTION static constexpr bool takes_quiet_steps() { return has_quiet_steps<M>; }
  static constexpr int cost() { return model_parts::derivative_cost<M>(); }
  static constexpr std::int64_t sparse_work() { return -1; }
  KOKKOS_FUNCTION static constexpr bool uses_time() { return model_parts::UsesTime<M>; }

  struct Whole {
    template <class Value>
    KOKKOS_FORCEINLINE_FUNCTION Value& operator()(Value& value) const {
      return value;  // NOLINT(bugprone-return-const-ref-from-parameter): never given a temporary
    }
  };
  KOKKOS_FORCEINLINE_FUNCTION ModelOnRows<M, T, T, Whole> code() const { return {model, {}}; }
};

/// Calls `visit(k)` for each state that has a derivative, and for its tangents.
template <class System, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_differential(const System& system, Visit visit) {
  const int algebraic = system.features().algebraic;
  const int block = algebraic > 0 ? system.own_states() : system.states();
  for (int first = 0; first < system.states(); first += block) {
    for (int k = first; k < first + block - algebraic; ++k) visit(k);
  }
}

}  // namespace covey
