#pragma once

#include "covey/detail/kernels/reverse/reverse_kernels.hpp"
#include "covey/detail/loops/plan.hpp"

namespace covey {

template <class M, class Real>
std::unique_ptr<Kernels> make_gradient_kernels(const Space& space, const M& model, const Solver& solver,
                                               const Ensemble<Real>& ensemble,
                                               const Gradient<Real>& gradient) {
  check_model<M>();
  check_gradient(solver, ensemble, layout_of<M>(), gradient);
  return reverse::make_reverse_kernels(space, model, solver, ensemble, gradient);
}

/// A plan whose run fills `gradient` from its weights, by reverse mode. It reads the ensemble's states as the
/// start, and leaves them so; it sets `steps` and `status`. Throws InputError unless the method is plain rk4.
template <class M, class Real>
Plan gradient_plan(const Space& space, const M& model, const Solver& method, const Ensemble<Real>& ensemble,
                   const Gradient<Real>& gradient) {
  return {make_gradient_kernels(space, model, method, ensemble, gradient), ensemble, gradient_loop};
}

}  // namespace covey
