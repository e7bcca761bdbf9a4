#pragma once

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/kernels/reverse/seeds.hpp"
#include "covey/detail/methods/model_table.hpp"

namespace covey::reverse {

/// Reverse mode for any method, with events and saved times. It exists on a CPU alone. The ensemble has no
/// saved times of its own, and holds the samples' starts; its steps and statuses, if they are those of an
/// earlier run, pace the observer. The model must have watched steps.
template <class Real>
std::unique_ptr<Kernels> make_adjoint_kernels(const Space& space,
                                              const std::shared_ptr<const ModelTable>& model,
                                              const std::shared_ptr<const ModelTable>& adjoint,
                                              const Solver& solver, const Ensemble<Real>& ensemble,
                                              const Seeds<Real>& seeds);

}  // namespace covey::reverse
