#pragma once

// The two families of kernels, for any model. The source of typed equations includes this alone.

#include <memory>

#include "covey/base/space.hpp"

#ifdef COVEY_ON_CPU
#include "covey/kernels/packed/packed_kernels.hpp"
#include "covey/kernels/stepwise/packed_kernels.hpp"
#else
#include "covey/kernels/stepwise/threaded_kernels.hpp"
#include "covey/kernels/threaded/threaded_kernels.hpp"
#endif

namespace covey {

/// The kernels that take many RK4 steps without a look at them.
template <class M, class Real>
std::unique_ptr<Kernels> make_fixed_kernels(const Space& space, const M& model, const Solver& solver,
                                            const Ensemble<Real>& ensemble, int team_size) {
  const Rk4 method{solver.dt, solver.max_steps};
#ifdef COVEY_ON_CPU
  return std::make_unique<PackedKernels<M, Rk4, Real>>(space, model, method, ensemble, team_size);
#else
  return std::make_unique<ThreadedKernels<M, Rk4, Real>>(space, model, method, ensemble, team_size);
#endif
}

template <bool Stiff, class M, class Real>
std::unique_ptr<Kernels> make_stepwise_kernels(const Space& space, const M& model, const Solver& solver,
                                               const Ensemble<Real>& ensemble, int team_size) {
#ifdef COVEY_ON_CPU
  const auto bank_model = stepwise::BankModel<Real>::template of<Stiff>(model);
  return stepwise::make_packed_kernels(space, bank_model, solver, ensemble, team_size);
#else
  return std::make_unique<stepwise::ThreadedKernels<M, Real, Stiff>>(space, model, solver, ensemble,
                                                                     team_size);
#endif
}

}  // namespace covey
