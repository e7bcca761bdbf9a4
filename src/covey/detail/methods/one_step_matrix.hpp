#pragma once

// RK4 for a linear model in C++, as one product with the matrix of on_rows::one_step_matrix.

#include "covey/detail/methods/fixed_step.hpp"
#include "covey/detail/methods/rk4.hpp"
#include "covey/detail/simd/matrix.hpp"

namespace covey {

template <class M>
struct FixedStep<OneStepMatrix, M> {
  static constexpr int n = model_parts::State<M, double>::size;
  static constexpr int own_constants = model_parts::Constants<M, double>::size;
  static constexpr int step_slot = n * n;
  static constexpr bool depends_on_step = true;
  /// A step is too short to pay for loading and storing its state.
  static constexpr int steps_in_a_row = 64;

  /// The matrix, the step that it is for, and the model's constants.
  template <class T>
  using Constants = Vec<T, step_slot + 1 + own_constants>;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static Constants<T> prepare(const M& model,
                                                          const model_parts::Parameters<M, T>& parameters,
                                                          const T& dt) {
    const auto own = model_parts::constants(model, parameters);
    Constants<T> constants;
    for (int k = 0; k < own_constants; ++k) constants[step_slot + 1 + k] = own[k];
    fit(model, dt, constants);
    return constants;
  }

  template <class T>
  COVEY_CALLED_FUNCTION static void fit(const M& model, const T& h, Constants<T>& constants) {
    const auto own = part_of<own_constants>(constants, step_slot + 1);
    T spare[2 * n * (n + 1)];
    on_rows::one_step_matrix(n, DerivativeOnRows<M, T>{model, own}, h, constants.values, spare);
    constants[step_slot] = h;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static Vec<T, n> step(const M& /*model*/, const T& /*t*/, const T& /*h*/,
                                                    const Vec<T, n>& y, const Constants<T>& constants) {
    return add_product(y, constants.values, y);
  }

  template <class T, class PackRows>
  KOKKOS_FORCEINLINE_FUNCTION static void advance(const M& /*model*/, const T& /*t*/, const T& /*h*/,
                                                  int steps, const PackRows& rows) {
    const Vec<T, step_slot> matrix = rows.template constants<step_slot>(0);
    Vec<T, n> y = rows.template states<n>(0);
    for (int j = 0; j < steps; ++j) y = add_product(y, matrix.values, y);
    rows.set_states(0, y);
  }
};

}  // namespace covey
