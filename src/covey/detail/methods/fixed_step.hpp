#pragma once

#include "covey/detail/methods/rk4_step.hpp"

namespace covey {

/// What the kernels of a fixed step keep for each sample, and how they take a step with it.
/// one_step_matrix.hpp has the other way.
template <class Tableau, class M>
struct FixedStep {
  template <class T>
  using Constants = model_parts::Constants<M, T>;
  /// Whether the constants need a `fit` where the step is not dt.
  static constexpr bool depends_on_step = false;
  /// The most that one `advance` takes. More than 1 suits only a step that ignores the time.
  static constexpr int steps_in_a_row = 1;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static Constants<T> prepare(const M& model,
                                                          const model_parts::Parameters<M, T>& parameters,
                                                          const T& /*dt*/) {
    return model_parts::constants(model, parameters);
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static model_parts::State<M, T> step(const M& model, const T& t, const T& h,
                                                                   const model_parts::State<M, T>& y,
                                                                   const Constants<T>& constants) {
    return rk4_step(model, t, rk4_lengths_of(h), y, constants);
  }

  /// `step`, to the same bits, on a pack that lies in memory. `rows` has `states<N>(first)`,
  /// `constants<N>(first)` and `set_states(first, values)`.
  template <class T, class PackRows>
  KOKKOS_FORCEINLINE_FUNCTION static void advance(const M& model, const T& t, const T& h, int /*steps*/,
                                                  const PackRows& rows) {
    if constexpr (goes_by_direction()) {
      advance_by_direction(model, t, h, rows);
    } else {
      rows.set_states(0, step(model, t, h, rows.template states<model_parts::State<M, T>::size>(0),
                              rows.template constants<Constants<T>::size>(0)));
    }
  }

 private:
  /// A cheap model's step is bound by the registers that it spills. A costly one is better off evaluating
  /// its functions once for all directions.
  static constexpr bool goes_by_direction() {
    if constexpr (model_parts::directions<M>() > 1) {
      return model_parts::derivative_cost<typename M::Model>() <= 6 * M::own_states;
    } else {
      return false;
    }
  }

  /// The model's own stages are the same in each turn, and the compiler computes them once.
  template <class T, class PackRows>
  KOKKOS_FORCEINLINE_FUNCTION static void advance_by_direction(const M& model, const T& t, const T& h,
                                                               const PackRows& rows) {
    constexpr int n = M::own_states;
    constexpr int c = M::own_constants;
    const typename M::InOneDirection single{{}, model.model, {}};
    const Vec<T, n> y = rows.template states<n>(0);
    const Vec<T, c> constants = rows.template constants<c>(0);
    COVEY_UNROLL_FEW
    for (int d = 1; d <= M::directions; ++d) {
      const auto next =
          rk4_step(single, t, rk4_lengths_of(h), side_by_side(y, rows.template states<n>(d * n)),
                   side_by_side(constants, rows.template constants<c>(d * c)));
      rows.set_states(d * n, part_of<n>(next, n));
      if (d == M::directions) rows.set_states(0, part_of<n>(next, 0));
    }
  }
};

}  // namespace covey
