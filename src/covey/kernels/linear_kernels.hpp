#pragma once

// Lets a Plan take LinearRk4 with a C++ model.

#include "covey/detail/base/error.hpp"
#include "covey/detail/ensemble/compatibility.hpp"
#include "covey/detail/kernels/model_kernels.hpp"
#include "covey/detail/methods/one_step_matrix.hpp"

namespace covey {

/// Tries superposition at one set of values. That cannot prove a model linear, but catches most that are not.
template <class M>
bool seems_linear(const M& model) {
  using State = model_parts::State<M, double>;
  model_parts::Parameters<M, double> parameters{};
  for (int k = 0; k < parameters.size; ++k) parameters[k] = 0.3 + 0.6 / (k + 1.5);
  const auto constants = model_parts::constants(model, parameters);
  State y{};
  State sum{};
  State scale{};
  for (int column = 0; column < State::size; ++column) {
    y[column] = (column % 2 == 0 ? -1.7 : 2.3) - 0.1 * column;
    State unit{};
    unit[column] = 1;
    const State derivatives = model_parts::derivative(model, 0.0, unit, constants);
    for (int row = 0; row < State::size; ++row) {
      sum[row] += derivatives[row] * y[column];
      scale[row] += std::abs(derivatives[row] * y[column]);
    }
  }
  const State derivatives = model_parts::derivative(model, 0.7, y, constants);
  for (int row = 0; row < State::size; ++row) {
    if (std::abs(derivatives[row] - sum[row]) > 1e-9 * scale[row]) return false;
  }
  return true;
}

template <class M, class Real>
std::unique_ptr<Kernels> make_linear_kernels(const Space& space, const M& model, const Solver& solver,
                                             const Ensemble<Real>& ensemble, int team_size) {
  return make_fixed_kernels_of(space, model, LinearRk4{solver.dt, solver.max_steps}, ensemble, team_size);
}

template <class M, class Real>
std::unique_ptr<Kernels> make_kernels(const Space& space, const M& model, const LinearRk4& method,
                                      const Ensemble<Real>& ensemble, int team_size) {
  check_model<M>();
  static_assert(M::states.size() <= limits::linear_states, "a linear model has at most 16 states");
  check_ensemble(ensemble, layout_of<M>());
  std::string objection = objection_to(Trait::linear, method, ensemble.layout);
  if (!seems_linear(model)) objection = "the model is not y' = A y with a constant A";
  if (!objection.empty()) throw InputError("LinearRk4: " + objection);
  return make_linear_kernels(space, model, method, ensemble, team_size);
}

}  // namespace covey
