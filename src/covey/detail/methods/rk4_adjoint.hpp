#pragma once

#include "covey/detail/models/model.hpp"

namespace covey {

/// Reverse mode for a model's functions and for its RK4 step. A weight is the derivative of the final sum by
/// the value that it belongs to.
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
    const T half = h * T(0.5);
    const T middle = covey::fma(T(0.5), h, t);
    const State second = along(y, half, model_parts::derivative(model, t, y, c));
    const State third = along(y, half, model_parts::derivative(model, middle, second, c));
    const State fourth = along(y, h, model_parts::derivative(model, middle, third, c));

    State sixths;
    State thirds;
    COVEY_UNROLL
    for (int k = 0; k < n; ++k) {
      sixths[k] = h * T(1.0 / 6) * of_state[k];
      thirds[k] = sixths[k] + sixths[k];
    }
    const State of_fourth = through_derivative(model, t + h, fourth, c, sixths, of_constants);
    const State of_third =
        through_derivative(model, middle, third, c, along(thirds, h, of_fourth), of_constants);
    const State of_second =
        through_derivative(model, middle, second, c, along(thirds, half, of_third), of_constants);
    const State of_first = through_derivative(model, t, y, c, along(sixths, half, of_second), of_constants);
    COVEY_UNROLL
    for (int k = 0; k < n; ++k) of_state[k] += of_fourth[k] + of_third[k] + of_second[k] + of_first[k];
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

  KOKKOS_FORCEINLINE_FUNCTION static State along(const State& from, const T& length, const State& direction) {
    State to;
    COVEY_UNROLL
    for (int k = 0; k < n; ++k) to[k] = covey::fma(length, direction[k], from[k]);
    return to;
  }

  /// Returns the weights of a stage's argument, from those of the stage itself, and adds to those of the
  /// constants.
  KOKKOS_FORCEINLINE_FUNCTION static State through_derivative(const M& model, const T& t, const State& y,
                                                              const Constants& c, const State& of_stage,
                                                              Constants& of_constants) {
    Vec<T, n + Constants::size> inputs;
    Vec<T, n + Constants::size> sums;
    COVEY_UNROLL
    for (int k = 0; k < n; ++k) {
      inputs[k] = y[k];
      sums[k] = T(-0.0);
    }
    COVEY_UNROLL
    for (int k = 0; k < Constants::size; ++k) {
      inputs[n + k] = c[k];
      sums[n + k] = of_constants[k];
    }
    pull_back<capacity>(Deriving{model, t}, inputs, of_stage, sums);
    of_constants = part_of<Constants::size>(sums, n);
    return part_of<n>(sums, 0);
  }
};

}  // namespace covey
