#pragma once

#include "covey/detail/codegen/cpp_kernels.hpp"
#include "covey/detail/kernels/reverse/reverse_kernels.hpp"
#include "covey/detail/loops/plan.hpp"

namespace covey {

template <class M, class Real>
std::unique_ptr<Kernels> make_gradient_kernels(const Space& space, const M& model, const Solver& solver,
                                               const Ensemble<Real>& ensemble,
                                               const Gradient<Real>& gradient) {
  check_gradient(ensemble, layout_of<M>(), gradient);
  return reverse::make_reverse_kernels(space, model, solver, ensemble, gradient);
}

/// `gradient_plan` for any run but one of plain rk4.
template <class Real>
Plan objective_plan(const Space& space, const Equations& model, const Solver& method,
                    const Ensemble<Real>& ensemble, const Gradient<Real>& gradient);

/// A plan whose run fills `gradient` from its weights. It reads the ensemble's states as the start, and
/// leaves them so; it sets `steps` and `status`.
template <class M, class Real>
Plan gradient_plan(const Space& space, const M& model, const Solver& method, const Ensemble<Real>& ensemble,
                   const Gradient<Real>& gradient) {
  if (reverses_own_steps(method, ensemble.layout))
    return {make_gradient_kernels(space, model, method, ensemble, gradient), ensemble, gradient_loop};
  if constexpr (std::is_same_v<M, Equations>) {
    return objective_plan(space, model, method, ensemble, gradient);
  } else {
    return objective_plan(space, equations_of(model), method, ensemble, gradient);
  }
}

}  // namespace covey
