#pragma once

#include <algorithm>

#include "covey/detail/methods/system.hpp"
#include "covey/detail/models/adjoint_inputs.hpp"

namespace covey::reverse {

/// The weights of one bank's samples on their way back, and the two models' functions at one point.
template <class Real>
struct AdjointLanes {
  using System = BankSystem<Real>;
  using T = typename System::T;
  using Mask = MaskOf<T>;

  const System& model;
  const System& adjoint;
  AdjointInputs inputs;

  Rows<T, -1> weights;    ///< the adjoint's states
  Rows<T, -1> constants;  ///< the adjoint's, which open with the AdjointInputs
  Rows<T, -1> parameters, model_constants;
  Rows<T, -1> pulled;  ///< see `pull_back`
  Rows<T, -1> derivative;

  AdjointLanes(const System& model_system, const System& adjoint_system, int dense_rows, Arena<T>& arena)
      : model(model_system),
        adjoint(adjoint_system),
        inputs{model.features(), model.states(), dense_rows},
        weights(arena, adjoint.states()),
        constants(arena, adjoint.shape().constants),
        parameters(arena, model.shape().parameters),
        model_constants(arena, model.shape().constants),
        pulled(arena, adjoint.states() + 1),
        derivative(arena, model.states()) {}

  /// Comes after the parameters are set.
  void begin() {
    call<Function::prepare>(model, parameters, model_constants);
    call<Function::prepare>(adjoint, parameters, constants);
    std::fill_n(static_cast<T*>(weights), adjoint.states(), T(0));
    std::fill_n(static_cast<T*>(constants), inputs.count(), T(0));
  }

  T* point() { return constants + inputs.point(); }

  void set_modes(const T* modes) {
    std::copy_n(modes, inputs.features.modes, static_cast<T*>(constants));
    std::copy_n(modes, inputs.features.modes, static_cast<T*>(model_constants));
  }

  /// Gives the switches the sides that they have at the point.
  void settle_modes(const T& t) {
    if (inputs.features.modes == 0) return;
    call<Function::modes>(model, t, point(), model_constants, constants);
    std::copy_n(static_cast<T*>(constants), inputs.features.modes, static_cast<T*>(model_constants));
    // Those that slide get a second look, as in Instants.
    call<Function::modes>(model, t, point(), model_constants, constants);
    for (int k = 0; k < inputs.features.modes; ++k) {
      set_where(model_constants[k] != covey::floor(model_constants[k]), model_constants[k], constants[k]);
      constants[k] = model_constants[k];
    }
  }

  /// The sum of `of_states` times the states' derivatives at `y`. It leaves those in `derivative`.
  T along_derivative(const T& t, const T* y, const T* of_states) {
    call<Function::derivative>(model, t, y, model_constants, derivative);
    T sum(0);
    for (int k = 0; k < inputs.states; ++k) sum = sum + times(of_states[k], derivative[k]);
    return sum;
  }

  /// Sets `pulled` from the weights among the AdjointInputs, which it then clears. Returns that of the time.
  T pull_back(const T& t) {
    call<Function::helpers>(adjoint, t, weights, constants, pulled);
    std::fill(constants + inputs.first_weight(), constants + inputs.count(), T(0));
    return pulled[adjoint.states()];
  }

  void add_pulled(const Mask& where) {
    for (int k = 0; k < adjoint.states(); ++k) set_where(where, weights[k], weights[k] + pulled[k]);
  }

  /// Zero times anything is zero, as it is for tangents.
  static T times(const T& a, const T& b) { return covey::select(a == T(0) || b == T(0), T(0), a * b); }
};

}  // namespace covey::reverse
