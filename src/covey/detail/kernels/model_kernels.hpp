#pragma once

// The two families of kernels, for any model.

#include <memory>

#include "covey/detail/base/space.hpp"

#ifdef COVEY_ON_CPU
#include "covey/detail/kernels/cpu/fixed_step_kernels.hpp"
#include "covey/detail/kernels/stepwise/cpu_kernels.hpp"
#include "covey/detail/methods/compiled_table.hpp"
#else
#include "covey/detail/kernels/gpu/fixed_step_kernels.hpp"
#include "covey/detail/kernels/stepwise/gpu_kernels.hpp"
#include "covey/detail/methods/model_on_rows.hpp"
#endif

namespace covey {

template <class M, class Method, class Real>
std::unique_ptr<Kernels> make_fixed_kernels_of(const Space& space, const M& model, const Method& method,
                                               const Ensemble<Real>& ensemble, int team_size) {
#ifdef COVEY_ON_CPU
  return std::make_unique<CpuFixedStepKernels<M, Method, Real>>(space, model, method, ensemble, team_size);
#else
  return std::make_unique<GpuFixedStepKernels<M, Method, Real>>(space, model, method, ensemble, team_size);
#endif
}

/// The kernels that take many RK4 steps without a look at them.
template <class M, class Real>
std::unique_ptr<Kernels> make_fixed_kernels(const Space& space, const M& model, const Solver& solver,
                                            const Ensemble<Real>& ensemble, int team_size) {
  return make_fixed_kernels_of(space, model, Rk4{solver.dt, solver.max_steps}, ensemble, team_size);
}

template <bool Stiff, class M, class Real>
std::unique_ptr<Kernels> make_stepwise_kernels(const Space& space, const M& model, const Solver& solver,
                                               const Ensemble<Real>& ensemble, int team_size) {
#ifdef COVEY_ON_CPU
  return stepwise::make_cpu_kernels(space, table_of<Stiff, Real>(model, solver.scheme), solver, ensemble,
                                    team_size);
#else
  return std::make_unique<stepwise::GpuStepwiseKernels<CodeOf<M>, Real, Stiff>>(
      space, CodeOf<M>{model}, model_parts::watches_of<model_parts::OwnModel<M>>(), solver, ensemble,
      team_size);
#endif
}

#ifndef COVEY_ON_CPU

/// The same for one method alone, without saved times. A small model's stages then stay in a GPU's registers,
/// which is several times as fast.
template <Scheme Kind, class M, class Real>
std::unique_ptr<Kernels> make_kernels_under(const Space& space, const M& model, const Solver& solver,
                                            const Ensemble<Real>& ensemble, int team_size) {
  return std::make_unique<stepwise::GpuStepwiseKernels<CodeUnder<M, Kind>, Real, needs_jacobian(Kind)>>(
      space, CodeUnder<M, Kind>{{model}}, model_parts::watches_of<model_parts::OwnModel<M>>(), solver,
      ensemble, team_size);
}

#endif

}  // namespace covey
