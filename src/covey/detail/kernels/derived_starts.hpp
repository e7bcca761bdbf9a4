#pragma once

// For the C++ of typed equations, in which some states may start from the parameters.

#include <memory>
#include <utility>

#include "covey/detail/kernels/common_kernels.hpp"

namespace covey {

template <class M, class Real, class Derived>
struct DeriveStarts;

template <class M, class Real, int... State>
struct DeriveStarts<M, Real, std::integer_sequence<int, State...>> {
  Problem<M, Rk4Tableau, Real> problem;

  KOKKOS_FUNCTION void operator()(int i) const {
    const auto start = M::initial_state(problem.template read<Real>(problem.parameters, i));
    ((problem.states[State][i] = start[State]), ...);
  }
};

/// Has each run begin by setting the states that `M::Derived` lists.
template <class M, class Real>
std::unique_ptr<Kernels> with_derived_starts(std::unique_ptr<Kernels> kernels,
                                             [[maybe_unused]] const Space& space,
                                             [[maybe_unused]] const Ensemble<Real>& ensemble) {
  if constexpr (requires { typename M::Derived; }) {
    const DeriveStarts<M, Real, typename M::Derived> derive{make_problem<Rk4Tableau>(M{}, ensemble, {})};
    const Kokkos::RangePolicy<Space, int> samples(space, 0, kernels->size());
    static_cast<CommonKernels&>(*kernels).launch_at_start(
        [samples, derive] { Kokkos::parallel_for("covey::kernels::derive", samples, derive); });
  }
  return kernels;
}

}  // namespace covey
