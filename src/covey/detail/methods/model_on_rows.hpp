#pragma once

#include "covey/detail/methods/quiet_step.hpp"
#include "covey/detail/methods/rk4.hpp"
#include "covey/detail/methods/runge_kutta.hpp"
#include "covey/detail/methods/tableaux.hpp"
#include "covey/detail/models/model.hpp"
#include "covey/detail/simd/rows.hpp"

namespace covey {

/// Where a step starts, in each lane.
template <class T>
struct StepStart {
  T t;
  T h;
  const T* y;
  const T* constants;
};

/// The rows of the states at each Probe.
template <class T>
struct ProbedStates {
  const T* at[probe_count];
};

/// A costly model's step gains little from being quiet, and would be compiled once more.
template <class M>
inline constexpr bool has_quiet_steps =
    model_parts::rk4_cost<M> <= 64 && model_parts::features_of<model_parts::OwnModel<M>>().step_inputs == 0;

/// The model's functions on arrays of `Outer`, of which `part` picks the piece that the model runs on.
template <class M, class T, class Outer, class Part>
struct ModelOnRows {
  const M& model;
  Part part;

  template <class Values>
  KOKKOS_FORCEINLINE_FUNCTION Values get(const Outer* rows) const {
    Values values;
    COVEY_UNROLL
    for (int k = 0; k < Values::size; ++k) values[k] = part(rows[k]);
    return values;
  }

  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void put(const Vec<T, N>& values, Outer* rows) const {
    COVEY_UNROLL
    for (int k = 0; k < N; ++k) part(rows[k]) = values[k];
  }

  using State = model_parts::State<M, T>;
  using Constants = model_parts::Constants<M, T>;
  using Own = model_parts::OwnModel<M>;
  using OwnState = model_parts::State<Own, T>;
  using OwnConstants = model_parts::Constants<Own, T>;

  KOKKOS_FORCEINLINE_FUNCTION void prepare(const Outer* parameters, Outer* out) const {
    put(model_parts::constants(model, get<model_parts::Parameters<M, T>>(parameters)), out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void derivative(const Outer& t, const Outer* y, const Outer* c,
                                              Outer* out) const {
    put(model_parts::derivative(model, part(t), get<State>(y), get<Constants>(c)), out);
  }

  /// The weighted sum of a row's stages. It is here because the sums of all states, whose number only the
  /// model's code knows, then stay in registers and share each term's weight and address.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION State sum(const Combination<Real>& row, const Outer* slopes) const {
    State total;
    const Outer* term = slopes + std::ptrdiff_t{row.slopes[0]} * State::size;
    COVEY_UNROLL
    for (int k = 0; k < State::size; ++k) total[k] = T(row.weights[0]) * part(term[k]);
    for (int j = 1; j < row.terms; ++j) {
      const T weight(row.weights[j]);
      term = slopes + std::ptrdiff_t{row.slopes[j]} * State::size;
      COVEY_UNROLL
      for (int k = 0; k < State::size; ++k) total[k] = covey::fma(weight, part(term[k]), total[k]);
    }
    return total;
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void combine(const Combination<Real>& row, const Outer* slopes, const Outer& h,
                                           Outer* out) const {
    const State total = sum(row, slopes);
    const T length = part(h) * T(row.scale);
    COVEY_UNROLL
    for (int k = 0; k < State::size; ++k) part(out[k]) = length * total[k];
  }

  /// All stages of an explicit method after the first, and its solution. No stage's argument leaves the
  /// registers, and its divisions overlap the next one's sums.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void explicit_step(const ExplicitTableau<Real>& tableau,
                                                 const StepStart<Outer>& from, Outer* slopes,
                                                 Outer* out) const {
    for (int stage = 1;; ++stage) {
      const Combination<Real>& row = stage < tableau.stages ? tableau.rows[stage] : tableau.solution;
      State y = sum(row, slopes);
      const T length = part(from.h) * T(row.scale);
      COVEY_UNROLL
      for (int k = 0; k < State::size; ++k) y[k] = covey::fma(length, y[k], part(from.y[k]));
      if (stage == tableau.stages) return put(y, out);
      const T t = covey::fma(T(tableau.nodes[stage]), part(from.h), part(from.t));
      put(model_parts::derivative(model, t, y, get<Constants>(from.constants)), slopes + stage * State::size);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void jacobian_column(int column, const Outer& t, const Outer* y, const Outer* c,
                                                   Outer* out) const {
    put(model_parts::jacobian_column(model, column, part(t), get<State>(y), get<Constants>(c)), out);
  }

  /// Turns `from..to` of a burst: see quiet_step.hpp.
  KOKKOS_FORCEINLINE_FUNCTION void quiet_steps(int from, int to, Outer* clock, const Outer* c, Outer* ahead,
                                               Outer* y, const Outer* /*normals*/) const {
    using namespace quiet;
    const T h = part(clock[size_row]);
    const T half = part(clock[half_row]);
    const auto constants = get<Constants>(c);
    T limit = part(clock[limit_row]);
    State state = get<State>(ahead);
    State kept = get<State>(y);
    for (int number = from; number < to; ++number) {
      const T turn(number);
      const T t = covey::fma(part(clock[offset_row]) + turn, h, part(clock[origin_row]));
      const State next = RungeKutta<Rk4Tableau, M, T>::step(
          model, t, h, {half, half, h, part(clock[sixth_row])}, state, constants);
      if constexpr (model_parts::condition_count<Own> > 0) {
        State middle = model_parts::derivative(model, t, state, constants);
        COVEY_UNROLL
        for (int k = 0; k < OwnState::size; ++k) middle[k] = covey::fma(half, middle[k], state[k]);
        const auto values_at = [&](const T& time, const State& at) {
          return own().conditions(time, part_of<OwnState::size>(at, 0),
                                  part_of<OwnConstants::size>(constants, 0));
        };
        const auto first = values_at(t, state);
        const auto second = values_at(covey::fma(T(0.5), h, t), middle);
        const auto last = values_at(h + t, next);
        auto is_far = stays_far(first[0], second[0], last[0]);
        COVEY_UNROLL
        for (int k = 1; k < first.size; ++k) is_far = is_far && stays_far(first[k], second[k], last[k]);
        limit = covey::select(is_far, limit, covey::min(limit, turn));
      }
      state = next;
      COVEY_UNROLL
      for (int k = 0; k < State::size; ++k) kept[k] = covey::select(turn < limit, next[k], kept[k]);
    }
    put(state, ahead);
    put(kept, y);
    part(clock[limit_row]) = limit;
  }

  KOKKOS_FORCEINLINE_FUNCTION const Own& own() const { return model_parts::own_model(model); }

  KOKKOS_FORCEINLINE_FUNCTION void conditions([[maybe_unused]] const Outer& t,
                                              [[maybe_unused]] const Outer* y,
                                              [[maybe_unused]] const Outer* c,
                                              [[maybe_unused]] Outer* out) const {
    if constexpr (model_parts::condition_count<Own> > 0)
      put(own().conditions(part(t), get<OwnState>(y), get<OwnConstants>(c)), out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void loadings([[maybe_unused]] const Outer& t, [[maybe_unused]] const Outer* y,
                                            [[maybe_unused]] const Outer* c,
                                            [[maybe_unused]] Outer* out) const {
    if constexpr (model_parts::features_of<Own>().loadings > 0)
      put(own().loadings(part(t), get<OwnState>(y), get<OwnConstants>(c)), out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void pace([[maybe_unused]] const Outer& t, [[maybe_unused]] const Outer* y,
                                        [[maybe_unused]] const Outer* c, [[maybe_unused]] Outer* out) const {
    if constexpr (model_parts::features_of<Own>().processes > 0)
      put(own().pace(part(t), get<OwnState>(y), get<OwnConstants>(c)), out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void safe_share([[maybe_unused]] const StepStart<Outer>& from,
                                              [[maybe_unused]] const Outer* times,
                                              [[maybe_unused]] const ProbedStates<Outer>& states,
                                              Outer* out) const {
    if constexpr (model_parts::features_of<Own>().has_hazards) {
      put(own().safe_share(part(from.t), get<OwnState>(from.y), get<OwnConstants>(from.constants),
                           get<Vec<T, probe_count>>(times), get<OwnState>(states.at[middle_probe]),
                           get<OwnState>(states.at[end_probe]), get<OwnState>(states.at[nudged_probe])),
          out);
    } else {
      part(*out) = T(1);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void modes([[maybe_unused]] const Outer& t, [[maybe_unused]] const Outer* y,
                                         [[maybe_unused]] const Outer* c, [[maybe_unused]] Outer* out) const {
    if constexpr (model_parts::HasSwitches<Own>)
      put(own().present_modes(part(t), get<OwnState>(y), get<OwnConstants>(c)), out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void helpers([[maybe_unused]] const Outer& t, [[maybe_unused]] const Outer* y,
                                           [[maybe_unused]] const Outer* c,
                                           [[maybe_unused]] Outer* out) const {
    if constexpr (model_parts::HasHelpers<Own>)
      put(model.helper_values(part(t), get<State>(y), get<Constants>(c)), out);
  }

  KOKKOS_FORCEINLINE_FUNCTION void schedule([[maybe_unused]] const Outer* positions,
                                            [[maybe_unused]] const Outer* y, [[maybe_unused]] const Outer* c,
                                            [[maybe_unused]] Outer* out) const {
    constexpr int events = model_parts::features_of<Own>().events;
    const auto constants = get<OwnConstants>(c);
    Vec<T, schedule_rows> rest{T(NAN), T(HUGE_VAL), T(-HUGE_VAL)};
    if constexpr (model_parts::has_schedule<Own>) {
      for (int event = 0; event < events; ++event)
        part(out[event]) = own().event_time(event, part(positions[event]), constants);
    }
    if constexpr (requires { own().reductions_from(constants); })
      rest[from_row] = own().reductions_from(constants);
    if constexpr (model_parts::HasSwitches<Own>) {
      const Vec<T, 2> times = own().switch_times(get<OwnState>(y), constants);
      rest[next_switch_row] = times[0];
      rest[previous_switch_row] = times[1];
    }
    put(rest, out + events);
  }

  KOKKOS_FORCEINLINE_FUNCTION void after_event([[maybe_unused]] int event, [[maybe_unused]] const Outer* when,
                                               [[maybe_unused]] const Outer* positions,
                                               [[maybe_unused]] const Outer* y,
                                               [[maybe_unused]] const Outer* c,
                                               [[maybe_unused]] Outer* out) const {
    if constexpr (model_parts::HasEvents<Own> && model_parts::HasTangents<M>) {
      const auto time = get<Vec<T, 1 + M::directions>>(when);
      put(model.after_event(event, time, part(positions[event]), get<State>(y), get<Constants>(c)), out);
    } else if constexpr (model_parts::HasEvents<Own>) {
      put(model.after_event(event, part(*when), part(positions[event]), get<State>(y), get<Constants>(c)),
          out);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void time_shifts([[maybe_unused]] int cause, [[maybe_unused]] const Outer& t,
                                               [[maybe_unused]] const Outer* positions,
                                               [[maybe_unused]] const Outer* y,
                                               [[maybe_unused]] const Outer* c,
                                               [[maybe_unused]] Outer* out) const {
    [[maybe_unused]] const int event = cause - model_parts::condition_count<Own>;
    if constexpr (requires { model.shifts_of_from(get<Constants>(c)); }) {
      if (event == model_parts::features_of<Own>().events)
        return put(model.shifts_of_from(get<Constants>(c)), out);
    }
    if constexpr (model_parts::HasTangents<M> && model_parts::has_schedule<Own>) {
      if (event >= 0)
        return put(model.shifts_of_event(event, part(positions[event]), get<Constants>(c)), out);
    }
    if constexpr (model_parts::HasTangents<M> && model_parts::condition_count<Own> > 0)
      put(model.shifts_of_root(cause, part(t), get<State>(y), get<Constants>(c)), out);
  }
};

}  // namespace covey
