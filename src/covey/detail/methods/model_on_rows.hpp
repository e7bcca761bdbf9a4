#pragma once

// The Functions of a model in C++.

#include "covey/detail/methods/quiet_step.hpp"
#include "covey/detail/methods/rk4_step.hpp"
#include "covey/detail/models/functions.hpp"

namespace covey {

template <class M>
constexpr Shape shape_of() {
  using namespace model_parts;
  // A costly model's step gains little from being quiet, and would be compiled once more.
  constexpr int costliest_quiet_step = 64;
  return {.states = State<M, double>::size,
          .own_states = own_states<M>(),
          .directions = directions<M>(),
          .parameters = Parameters<M, double>::size,
          .constants = Constants<M, double>::size,
          .features = features_of<OwnModel<M>>(),
          .derivative_cost = derivative_cost<M>(),
          .uses_time = UsesTime<M>,
          .has_quiet_steps = rk4_cost<M> <= costliest_quiet_step};
}

/// The model's functions on one part of each row, which is a T. A row is `Stride` of those.
template <class M, class T, int Stride = 1>
class ModelOnRows {
 public:
  KOKKOS_FORCEINLINE_FUNCTION ModelOnRows(const M& model, const Arguments& arguments, int part = 0)
      : model_(model), arguments_(arguments), part_(part) {}

  /// Does nothing for a function that the model lacks.
  template <Function F>
  KOKKOS_FORCEINLINE_FUNCTION void call([[maybe_unused]] const Turns& turns) const {
    using namespace model_parts;
    if constexpr (F == Function::prepare) {
      put(constants(model_, get<Parameters<M, T>>(0)), 1);
    } else if constexpr (F == Function::derivative) {
      put(derivative(model_, row(0), get<State>(1), get<Constants>(2)), 3);
    } else if constexpr (F == Function::conditions && condition_count<Own> > 0) {
      put(own().conditions(row(0), get<OwnState>(1), get<OwnConstants>(2)), 3);
    } else if constexpr (F == Function::helpers && HasHelpers<Own>) {
      put(model_.helper_values(row(0), get<State>(1), get<Constants>(2)), 3);
    } else if constexpr (F == Function::jacobian) {
      jacobian();
    } else if constexpr ((F == Function::quiet_step || F == Function::quiet_bank) &&
                         shape_of<M>().has_quiet_steps) {
      quiet_steps<(F == Function::quiet_step || condition_count<Own> > 0)>(turns);
    } else if constexpr (F == Function::schedule) {
      schedule();
    } else if constexpr (F == Function::after_event && HasEvents<Own>) {
      after_event();
    } else if constexpr (F == Function::time_shifts && HasTangents<M>) {
      time_shifts();
    }
  }

 private:
  using State = model_parts::State<M, T>;
  using Constants = model_parts::Constants<M, T>;
  using Own = model_parts::OwnModel<M>;
  using OwnState = model_parts::State<Own, T>;
  using OwnConstants = model_parts::Constants<Own, T>;
  static constexpr int events = model_parts::features_of<Own>().events;

  KOKKOS_FORCEINLINE_FUNCTION const Own& own() const { return model_parts::own_model(model_); }

  KOKKOS_FORCEINLINE_FUNCTION T& row(int argument, int k = 0) const {
    return static_cast<T*>(const_cast<void*>(arguments_[argument]))[k * Stride + part_];
  }

  template <class Values>
  KOKKOS_FORCEINLINE_FUNCTION Values get(int argument) const {
    Values values;
    COVEY_UNROLL
    for (int k = 0; k < Values::size; ++k) values[k] = row(argument, k);
    return values;
  }

  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void put(const Vec<T, N>& values, int argument, int first = 0) const {
    COVEY_UNROLL
    for (int k = 0; k < N; ++k) row(argument, first + k) = values[k];
  }

  KOKKOS_FORCEINLINE_FUNCTION void jacobian() const {
    for (int column = 0; column < OwnState::size + (model_parts::UsesTime<M> ? 1 : 0); ++column) {
      put(model_parts::jacobian_column(model_, column < OwnState::size ? column : int{State::size}, row(0),
                                       get<State>(1), get<Constants>(2)),
          3, column * State::size);
    }
  }

  /// See quiet_step.hpp. Unless it `Keeps`, it writes only the states ahead.
  template <bool Keeps>
  KOKKOS_FORCEINLINE_FUNCTION void quiet_steps(const Turns& turns) const {
    const T h = row(0, quiet::size_row);
    const T half = row(0, quiet::half_row);
    const auto constants = get<Constants>(1);
    T limit = row(0, quiet::limit_row);
    State state = get<State>(2);
    State kept = get<State>(3);
    for (int number = turns.from; number < turns.to; ++number) {
      const T turn(number);
      const T t = covey::fma(row(0, quiet::offset_row) + turn, h, row(0, quiet::origin_row));
      const State next = rk4_step(model_, t, {h, half, row(0, quiet::sixth_row)}, state, constants);
      if constexpr (constexpr int count = model_parts::condition_count<Own>; count > 0) {
        const auto conditions = [&](const T& time, const T* y, T* out) {
          OwnState at;
          for_each_index<OwnState::size>(at.size, [&](int k) { at[k] = y[k]; });
          const auto found = own().conditions(time, at, part_of<OwnConstants::size>(constants, 0));
          for_each_index<count>(count, [&](int k) { out[k] = found[k]; });
        };
        State rate = model_parts::derivative(model_, t, state, constants);
        Vec<T, 3 * count> values;
        const auto is_far =
            quiet::stays_far<OwnState::size, count>(OwnState::size, count, conditions, t, h, half,
                                                    state.values, next.values, rate.values, values.values);
        limit = quiet::limit_after(is_far, turn, limit);
      }
      state = next;
      COVEY_UNROLL
      for (int k = 0; k < State::size; ++k) kept[k] = covey::select(turn < limit, next[k], kept[k]);
    }
    put(state, 2);
    if constexpr (Keeps) {
      put(kept, 3);
      row(0, quiet::limit_row) = limit;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void schedule() const {
    [[maybe_unused]] const auto constants = get<OwnConstants>(2);
    Vec<T, schedule_rows> rest{T(NAN), T(HUGE_VAL), T(-HUGE_VAL)};
    if constexpr (model_parts::has_schedule<Own>) {
      for (int event = 0; event < events; ++event)
        row(3, event) = own().event_time(event, row(0, event), constants);
    }
    if constexpr (requires { own().reductions_from(constants); })
      rest[from_row] = own().reductions_from(constants);
    put(rest, 3, events);
  }

  KOKKOS_FORCEINLINE_FUNCTION void after_event() const {
    const auto event = static_cast<int>(first_lane(row(0)));
    if constexpr (model_parts::HasTangents<M>) {
      put(model_.after_event(event, get<Vec<T, 1 + M::directions>>(1), row(2, event), get<State>(3),
                             get<Constants>(4)),
          5);
    } else {
      put(model_.after_event(event, row(1), row(2, event), get<State>(3), get<Constants>(4)), 5);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void time_shifts() const {
    const auto cause = static_cast<int>(first_lane(row(0)));
    [[maybe_unused]] const int event = cause - model_parts::condition_count<Own>;
    [[maybe_unused]] const auto constants = get<Constants>(4);
    if constexpr (requires { model_.shifts_of_from(constants); }) {
      if (event == events) return put(model_.shifts_of_from(constants), 5);
    }
    if constexpr (model_parts::has_schedule<Own>) {
      if (event >= 0) return put(model_.shifts_of_event(event, row(2, event), constants), 5);
    }
    if constexpr (model_parts::condition_count<Own> > 0)
      put(model_.shifts_of_root(cause, row(1), get<State>(3), constants), 5);
  }

  const M& model_;
  const Arguments& arguments_;
  int part_;
};

/// The Code of a ThreadSystem.
template <class M>
struct CodeOf {
  static constexpr Shape shape = shape_of<M>();

  M model;

  template <Function F, class Real>
  KOKKOS_FORCEINLINE_FUNCTION void call(const Arguments& arguments, const Turns& turns) const {
    ModelOnRows<M, Real>(model, arguments).template call<F>(turns);
  }
};

/// The same for a run under this method that saves no times. See known_run.hpp.
template <class M, Scheme Kind>
struct CodeUnder : CodeOf<M> {
  static constexpr Scheme scheme = Kind;
  static constexpr bool saves_times = false;
};

}  // namespace covey
