#pragma once

// For y' = A y, an RK4 step multiplies y by I + B + B^2 / 2 + B^3 / 6 + B^4 / 24, where B = h A.

#ifndef COVEY_HAS_KOKKOS_KERNELS
#error "linear models need a covey that was built with Kokkos Kernels"
#endif

#include <KokkosBatched_Gemm_Decl.hpp>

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

  /// The matrix, the step that it is for, and the model's constants. The matrix lacks its I, beside which
  /// the rest would be rounded the same way in every step.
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
    using Matrix = Kokkos::View<T[n][n], Kokkos::LayoutRight, Space, Kokkos::MemoryUnmanaged>;
    using Gemm =
        KokkosBatched::SerialGemm<KokkosBatched::Trans::NoTranspose, KokkosBatched::Trans::NoTranspose,
                                  KokkosBatched::Algo::Gemm::Unblocked>;
    T sum[n * n];
    T square[n * n];
    T factor[n * n];
    // Two products suffice, as B + B^2 (I / 2 + B / 6 + B^2 / 24).
    read_off_matrix(model, h, constants, sum);
    for (int k = 0; k < n * n; ++k) square[k] = T(0);
    Gemm::invoke(1, Matrix(sum), Matrix(sum), 1, Matrix(square));
    for (int k = 0; k < n * n; ++k) factor[k] = covey::fma(square[k], T(1.0 / 24), sum[k] * T(1.0 / 6));
    for (int k = 0; k < n; ++k) factor[k * n + k] += T(0.5);
    Gemm::invoke(1, Matrix(square), Matrix(factor), 1, Matrix(sum));
    for (int k = 0; k < n * n; ++k) constants[k] = sum[k];
    constants[step_slot] = h;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static Vec<T, n> step(const M& /*model*/, const T& /*t*/, const T& /*h*/,
                                                    const Vec<T, n>& y, const Constants<T>& constants) {
    return add_product(y, constants.values, y);
  }

  template <class T, class Cells>
  KOKKOS_FORCEINLINE_FUNCTION static void advance(const M& /*model*/, const T& /*t*/, const T& /*h*/,
                                                  int steps, const Cells& cells) {
    const Vec<T, step_slot> matrix = cells.template constants<step_slot>(0);
    Vec<T, n> y = cells.template states<n>(0);
    for (int j = 0; j < steps; ++j) y = add_product(y, matrix.values, y);
    cells.set_states(0, y);
  }

 private:
  /// A column of A is the derivative at a unit vector.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void read_off_matrix(const M& model, const T& h,
                                                          const Constants<T>& constants, T* b) {
    model_parts::Constants<M, T> own;
    for (int k = 0; k < own_constants; ++k) own[k] = constants[step_slot + 1 + k];
    for (int column = 0; column < n; ++column) {
      Vec<T, n> unit;
      for (int k = 0; k < n; ++k) unit[k] = T(k == column ? 1 : 0);
      const Vec<T, n> slopes = model_parts::derivative(model, T(0), unit, own);
      for (int row = 0; row < n; ++row) b[row * n + column] = h * slopes[row];
    }
  }
};

}  // namespace covey
