#pragma once

#include "covey/detail/methods/rk4_step.hpp"

namespace covey {

/// Reverse mode for a C++ model's functions and for its RK4 step.
template <class M, class T>
struct Rk4Adjoint {
  using State = model_parts::State<M, T>;
  using Parameters = model_parts::Parameters<M, T>;
  using Constants = model_parts::Constants<M, T>;
  static constexpr int n = State::size;
  static constexpr int capacity = model_parts::tape_links<M>();

  /// Takes the weights of the state from after the step that starts at `y` to before it.
  KOKKOS_FORCEINLINE_FUNCTION static void step_back(const M& model, const T& t, const T& h, const State& y,
                                                    const Constants& c, State& of_state,
                                                    Constants& of_constants) {
    Vec<T, 7 * n> spare;
    on_rows::rk4_step_back<n>(n, DerivativeOnRows<M, T>{model, c}, PullBackOnRows{model, c, of_constants}, t,
                              rk4_lengths_of(h).values, y.values, of_state.values, spare.values);
  }

  /// The weights of the parameters, from those of the constants and of the state at t0.
  KOKKOS_FORCEINLINE_FUNCTION static Parameters of_parameters(const M& model, const Parameters& p,
                                                              const Constants& of_constants,
                                                              [[maybe_unused]] const State& of_state) {
    Parameters sums;
    for (int k = 0; k < Parameters::size; ++k) sums[k] = T(0);
    pull_back<capacity>(Preparing{model}, p, of_constants, sums);
    if constexpr (model_parts::DerivesStates<M>) pull_back<capacity>(Starting{}, p, of_state, sums);
    return sums;
  }

  /// The most links that one of the model's functions records.
  static int links_needed(const M& model) {
    Vec<T, n + Constants::size> inputs{};
    Parameters p{};
    int links = Kokkos::max(pull_back<1>(Deriving{model, T(0)}, inputs, State{}, inputs),
                            pull_back<1>(Preparing{model}, p, Constants{}, p));
    if constexpr (model_parts::DerivesStates<M>)
      links = Kokkos::max(links, pull_back<1>(Starting{}, p, State{}, p));
    return links;
  }

 private:
  struct Preparing {
    const M& model;

    template <class U>
    KOKKOS_FORCEINLINE_FUNCTION auto operator()(const model_parts::Parameters<M, U>& p) const {
      return model_parts::constants(model, p);
    }
  };

  struct Starting {
    template <class U>
    KOKKOS_FORCEINLINE_FUNCTION auto operator()(const model_parts::Parameters<M, U>& p) const {
      return M::initial_state(p);
    }
  };

  /// The derivative as a function of the states followed by the constants.
  struct Deriving {
    const M& model;
    T t;

    template <class U>
    KOKKOS_FORCEINLINE_FUNCTION Vec<U, n> operator()(const Vec<U, n + Constants::size>& inputs) const {
      return model_parts::derivative(model, U::still(t), part_of<n>(inputs, 0),
                                     part_of<Constants::size>(inputs, n));
    }
  };

  /// It also adds to the weights of the constants.
  struct PullBackOnRows {
    const M& model;
    const Constants& c;
    Constants& of_constants;

    KOKKOS_FORCEINLINE_FUNCTION void operator()(const T& t, const T* y, const T* of_stage, T* out) const {
      State state;
      State weights;
      State zeros;
      for_each_index<n>(n, [&](int k) {
        state[k] = y[k];
        weights[k] = of_stage[k];
        zeros[k] = T(-0.0);
      });
      auto sums = side_by_side(zeros, of_constants);
      pull_back<capacity>(Deriving{model, t}, side_by_side(state, c), weights, sums);
      of_constants = part_of<Constants::size>(sums, n);
      for_each_index<n>(n, [&](int k) { out[k] = sums[k]; });
    }
  };
};

}  // namespace covey
