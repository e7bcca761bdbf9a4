#pragma once

#include "covey/detail/models/model.hpp"

namespace covey {

template <class M>
struct StopsOf {};

template <model_parts::HasStops M>
struct StopsOf<M> {
  static constexpr auto stops = M::stops;
};

/// A model together with its derivatives by `Directions` of its inputs, as one larger model. Its states are
/// the model's own, then their tangents in each direction in turn, and then, if it can stop, the tangents of
/// the stop time. A step of it is therefore the exact derivative of the same step of the model.
template <class M, int Directions>
struct Tangents : StopsOf<M> {
  using Model = M;
  using InOneDirection = Tangents<M, 1>;

  static constexpr int directions = Directions;
  static constexpr int own_states = model_parts::State<M, double>::size;
  static constexpr int own_constants = model_parts::Constants<M, double>::size;
  static constexpr int stop_count = model_parts::stop_count<M>;
  static constexpr int first_shift = (1 + Directions) * own_states;
  static constexpr int state_count = first_shift + (model_parts::can_stop<M> ? Directions : 0);

  static constexpr std::array<std::string_view, state_count> states{};
  static constexpr auto parameters = M::parameters;
  static constexpr int derivative_cost = (1 + 2 * Directions) * model_parts::derivative_cost<M>();

  template <class T>
  using State = Vec<T, state_count>;
  template <class T>
  using Constants = Vec<T, (1 + Directions) * own_constants>;
  template <class T>
  using Moving = Dual<T, TangentVector<T, Directions>>;

  M model;
  /// The input that each direction follows, as Layout::sensitivity_inputs has it.
  Vec<int, Directions> inputs;

  /// The tangents at t0. The model's own states are left at 0.
  template <class T>
  KOKKOS_FUNCTION State<T> first_tangents([[maybe_unused]] const model_parts::Parameters<M, T>& p) const {
    model_parts::State<M, Moving<T>> start;
    for (int k = 0; k < own_states; ++k) start[k] = seeded(T(0), k);
    if constexpr (model_parts::DerivesStates<M>) {
      const auto derived = M::initial_state(seeded(p));
      for (int k = 0; k < own_states; ++k) start[k].tangent = start[k].tangent + derived[k].tangent;
    }
    return laid_out<State<T>>(start);
  }

  template <class T>
  KOKKOS_FUNCTION Constants<T> prepare(const model_parts::Parameters<M, T>& p) const {
    return laid_out<Constants<T>>(model_parts::constants(model, seeded(p)));
  }

  // Whether a model takes the time enters its step control, so this one must do as M does.
  template <class T>
    requires model_parts::UsesTime<M>
  KOKKOS_FORCEINLINE_FUNCTION State<T> derivative(const T& t, const State<T>& y,
                                                  const Constants<T>& c) const {
    return laid_out<State<T>>(model.derivative(still(t), moving<own_states>(y), moving<own_constants>(c)));
  }

  template <class T>
    requires(!model_parts::UsesTime<M>)
  KOKKOS_FORCEINLINE_FUNCTION State<T> derivative(const State<T>& y, const Constants<T>& c) const {
    return laid_out<State<T>>(model.derivative(moving<own_states>(y), moving<own_constants>(c)));
  }

  /// At a root its condition stays zero as an input moves, which gives the shift of its time.
  template <class T>
  KOKKOS_FUNCTION Vec<T, Directions> shifts_of_root(int condition, const T& t, const State<T>& y,
                                                    const Constants<T>& c) const {
    const T by_time = model.conditions(Dual<T>(t, T(1)), onward(t, y, c), unmoved(c))[condition].tangent;
    const auto by_inputs =
        model.conditions(still(t), moving<own_states>(y), moving<own_constants>(c))[condition].tangent;
    Vec<T, Directions> shifts;
    for (int d = 0; d < Directions; ++d) {
      shifts[d] = covey::chain(T(-1) / by_time, by_inputs.along[d]);
      // A value that jumps, as that of `holds` does, does not tell how its time shifts.
      if (condition < stop_count) shifts[d] = covey::select(by_time == T(0), T(NAN), shifts[d]);
    }
    return shifts;
  }

  template <class T>
  KOKKOS_FUNCTION Vec<T, Directions> shifts_of_event(int event, const T& n, const Constants<T>& c) const {
    return tangents_of(model.event_time(event, still(n), moving<own_constants>(c)));
  }

  template <class T>
    requires requires(const M own, model_parts::Constants<M, T> c) { own.reductions_from(c); }
  KOKKOS_FUNCTION Vec<T, Directions> shifts_of_from(const Constants<T>& c) const {
    return tangents_of(model.reductions_from(moving<own_constants>(c)));
  }

  /// The rows that Features::helper_rows counts.
  template <class T>
  KOKKOS_FUNCTION auto helper_values(const T& t, const State<T>& y, const Constants<T>& c) const {
    constexpr int helpers = model_parts::features_of<M>().helpers;
    auto rows = laid_out<Vec<T, (2 + Directions) * helpers>>(
        model.helper_values(still(t), moving<own_states>(y), moving<own_constants>(c)));
    const auto rates = model.helper_values(Dual<T>(t, T(1)), onward(t, y, c), unmoved(c));
    for (int k = 0; k < helpers; ++k) rows[(1 + Directions) * helpers + k] = rates[k].tangent;
    return rows;
  }

  /// `when` is the time, and then its shifts.
  template <class T>
  KOKKOS_FUNCTION State<T> after_event(int event, const Vec<T, 1 + Directions>& when, const T& n,
                                       const State<T>& y, const Constants<T>& c) const {
    return laid_out<State<T>>(model.after_event(event, moving<1>(when)[0], still(n), moving<own_states>(y),
                                                moving<own_constants>(c)));
  }

 private:
  /// The model's states, as they move along their path.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Vec<Dual<T>, own_states> onward(const T& t, const State<T>& y,
                                                              const Constants<T>& c) const {
    const auto rate =
        model_parts::derivative(model, t, part_of<own_states>(y, 0), part_of<own_constants>(c, 0));
    Vec<Dual<T>, own_states> values;
    for (int k = 0; k < own_states; ++k) values[k] = {y[k], rate[k]};
    return values;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static Vec<Dual<T>, own_constants> unmoved(const Constants<T>& c) {
    Vec<Dual<T>, own_constants> values;
    for (int k = 0; k < own_constants; ++k) values[k] = {c[k], T(0)};
    return values;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static Vec<T, Directions> tangents_of(const Moving<T>& value) {
    Vec<T, Directions> tangents;
    for (int d = 0; d < Directions; ++d) tangents[d] = value.tangent.along[d];
    return tangents;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static Moving<T> still(const T& value) {
    return {value, TangentVector<T, Directions>(0)};
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Moving<T> seeded(const T& value, int input) const {
    return {value, TangentVector<T, Directions>::from([&](int d) { return T(inputs[d] == input ? 1 : 0); })};
  }

  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION Vec<Moving<T>, N> seeded(const Vec<T, N>& p) const {
    Vec<Moving<T>, N> all;
    for (int k = 0; k < N; ++k) all[k] = seeded(p[k], own_states + k);
    return all;
  }

  template <int N, class T, int Size>
  KOKKOS_FORCEINLINE_FUNCTION static Vec<Moving<T>, N> moving(const Vec<T, Size>& flat) {
    Vec<Moving<T>, N> values;
    COVEY_UNROLL
    for (int k = 0; k < N; ++k)
      values[k] = {flat[k], TangentVector<T, Directions>::from([&](int d) { return flat[(1 + d) * N + k]; })};
    return values;
  }

  /// The reverse of `moving`. Any entries beyond are 0.
  template <class Flat, class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION static Flat laid_out(const Vec<Moving<T>, N>& values) {
    Flat flat;
    COVEY_UNROLL
    for (int k = 0; k < N; ++k) {
      flat[k] = values[k].value;
      COVEY_UNROLL_FEW
      for (int d = 0; d < Directions; ++d) flat[(1 + d) * N + k] = values[k].tangent.along[d];
    }
    for (int k = (1 + Directions) * N; k < Flat::size; ++k) flat[k] = T(0);
    return flat;
  }
};

/// A model that is to run with the sensitivities that its ensemble's layout names, of which there are
/// `Directions`.
template <class M, int Directions>
struct Differentiated : M {};

template <int Directions, class M>
Differentiated<M, Directions> differentiated(const M& model) {
  return {model};
}

}  // namespace covey
