#pragma once

#include <cstdint>

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/models/model.hpp"
#include "covey/detail/sampling/design.hpp"
#include "covey/detail/sampling/values.hpp"

namespace covey {

/// Sets every input of the ensemble's batch. A random value depends on the seed, the sample's index and
/// the value's name alone, so any batch can be filled again at any time. `steps` is rounded up.
template <class Real>
void fill(const Space& space, const Ensemble<Real>& ensemble, const Values& values, std::uint64_t seed = 0);

/// Sets those inputs that `values` has, which must be valid, and leaves the rest.
template <class Real>
void draw_values(const Space& space, const Ensemble<Real>& ensemble, const Values& values,
                 const Sampling& sampling, bool only_states = false);

/// `fill`, under any design and with correlations.
template <class Real, std::same_as<Sampling> Settings>
void fill(const Space& space, const Ensemble<Real>& ensemble, const Values& values,
          const Settings& sampling) {
  ensemble.validate();
  validate(values, ensemble.layout, ensemble.batch);
  draw_values(space, ensemble, values, sampling);
}

template <class M, class Real>
struct DeriveStates {
  model_parts::State<M, Real*> states;
  model_parts::Parameters<M, const Real*> parameters;

  KOKKOS_FUNCTION void operator()(int i) const {
    model_parts::Parameters<M, Real> values{};
    for (int k = 0; k < values.size; ++k) values[k] = parameters[k][i];
    const auto start = M::initial_state(values);
    for (int k = 0; k < start.size; ++k) states[k][i] = start[k];
  }
};

/// Sets the states of a filled ensemble from its parameters, if the model has an `initial_state`.
template <class M, class Real>
void derive_states([[maybe_unused]] const Space& space, [[maybe_unused]] const Ensemble<Real>& ensemble) {
  if constexpr (model_parts::DerivesStates<M>) {
    DeriveStates<M, Real> kernel{};
    for (int k = 0; k < kernel.states.size; ++k) kernel.states[k] = ensemble.states.at(k).data();
    for (int k = 0; k < kernel.parameters.size; ++k) kernel.parameters[k] = ensemble.parameters.at(k).data();
    Kokkos::parallel_for("covey::sampling::derive_states",
                         Kokkos::RangePolicy<Space, int>(space, 0, static_cast<int>(ensemble.batch.size)),
                         kernel);
  }
}

/// Allocates and fills an ensemble for typed equations with this layout.
template <class Real = double>
Ensemble<Real> generate(const Space& space, const Layout& of_model, const Solver& method, const Batch& batch,
                        const Values& values, std::uint64_t seed = 0, const std::vector<double>& times = {},
                        const Names& sensitivities = {}) {
  Layout layout = with_times(of_model, values);
  layout.fit_to(method);
  layout.times = times;
  layout.sensitivities = sensitivities;
  auto ensemble = Ensemble<Real>::allocate(space, layout, batch);
  fill(space, ensemble, values, seed);
  return ensemble;
}

/// Allocates and fills a batch of a model's samples, with room for a method, for states saved at `times`, and
/// for the sensitivities to the inputs that are named.
template <class M, class Real = double>
Ensemble<Real> generate(const Space& space, const Solver& method, const Batch& batch, const Values& values,
                        std::uint64_t seed = 0, const std::vector<double>& times = {},
                        const Names& sensitivities = {}) {
  check_model<M>();
  auto ensemble = generate<Real>(space, layout_of<M>(), method, batch, values, seed, times, sensitivities);
  derive_states<M>(space, ensemble);
  return ensemble;
}

/// `generate` for `rk4` without saved times.
template <class M, class Real = double>
Ensemble<Real> generate(const Space& space, const Batch& batch, const Values& values,
                        std::uint64_t seed = 0) {
  return generate<M, Real>(space, Solver{}, batch, values, seed);
}

}  // namespace covey
