#pragma once

// Forward sensitivities: the usual kernels, on a model with its Tangents.

#include <memory>

#include "covey/detail/kernels/common_kernels.hpp"
#include "covey/detail/models/tangents.hpp"

namespace covey {

template <class M, class Real>
struct SeedTangents {
  Problem<M, Rk4Tableau, Real> problem;

  KOKKOS_FUNCTION void operator()(int i) const {
    const auto start = problem.model.first_tangents(problem.template read<Real>(problem.parameters, i));
    for (int k = M::own_states; k < M::state_count; ++k) problem.states[k][i] = start[k];
  }
};

/// `make(larger_model)` makes the kernels of one family.
template <int Directions, class M, class Real, class Make>
std::unique_ptr<Kernels> make_tangent_kernels(const Space& space, const M& model,
                                              const Ensemble<Real>& ensemble, Make make) {
  using Larger = Tangents<M, Directions>;
  Larger larger{{}, model, {}};
  const std::vector<int> inputs = ensemble.layout.sensitivity_inputs();
  for (int d = 0; d < Directions; ++d) larger.inputs[d] = inputs.at(d);
  std::unique_ptr<Kernels> kernels = make(larger);
  const SeedTangents<Larger, Real> seed{make_problem<Rk4Tableau>(larger, ensemble, {})};
  const Kokkos::RangePolicy<Space, int> samples(space, 0, static_cast<int>(ensemble.batch.size));
  static_cast<CommonKernels&>(*kernels).launch_at_start(
      [samples, seed] { Kokkos::parallel_for("covey::kernels::seed", samples, seed); });
  return kernels;
}

}  // namespace covey
