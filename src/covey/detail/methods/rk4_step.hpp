#pragma once

#include "covey/detail/methods/steps_on_rows.hpp"
#include "covey/detail/models/model.hpp"

namespace covey {

/// A C++ model's derivative in the form that the steps on rows take.
template <class M, class T>
struct DerivativeOnRows {
  const M& model;
  const model_parts::Constants<M, T>& constants;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const T& t, const T* y, T* out) const {
    model_parts::State<M, T> state;
    COVEY_UNROLL
    for (int k = 0; k < state.size; ++k) state[k] = y[k];
    state = model_parts::derivative(model, t, state, constants);
    COVEY_UNROLL
    for (int k = 0; k < state.size; ++k) out[k] = state[k];
  }
};

template <class T>
using Rk4Lengths = Vec<T, on_rows::rk4_lengths>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Rk4Lengths<T> rk4_lengths_of(const T& h) {
  Rk4Lengths<T> lengths;
  on_rows::set_rk4_lengths(h, lengths.values);
  return lengths;
}

/// One RK4 step of a C++ model, in registers.
template <class M, class T>
KOKKOS_FORCEINLINE_FUNCTION model_parts::State<M, T> rk4_step(const M& model, const T& t,
                                                              const Rk4Lengths<T>& lengths,
                                                              const model_parts::State<M, T>& y,
                                                              const model_parts::Constants<M, T>& constants) {
  constexpr int n = model_parts::State<M, T>::size;
  Vec<T, 3 * n> spare;
  on_rows::rk4_step<n>(n, DerivativeOnRows<M, T>{model, constants}, t, lengths.values, y.values,
                       spare.values);
  return part_of<n>(spare, 0);
}

}  // namespace covey
