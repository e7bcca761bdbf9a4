#pragma once

#include "covey/detail/ensemble/gradient.hpp"
#include "covey/detail/methods/model_table.hpp"

namespace covey::table {

/// The model must have the functions that this method and ensemble need. These exist on a CPU alone.
template <class Real>
std::unique_ptr<Kernels> make_kernels(const Space& space, const std::shared_ptr<const ModelTable>& model,
                                      const Solver& solver, const Ensemble<Real>& ensemble, int team_size);

/// The stepwise kernels, whether or not the run needs them.
template <class Real>
std::unique_ptr<Kernels> make_watched_kernels(const Space& space,
                                              const std::shared_ptr<const ModelTable>& model,
                                              const Solver& solver, const Ensemble<Real>& ensemble,
                                              int team_size);

template <class Real>
std::unique_ptr<Kernels> make_kernels(const Space& space, const std::shared_ptr<const ModelTable>& model,
                                      const Solver& solver, const Ensemble<Real>& ensemble,
                                      const Gradient<Real>& gradient);

}  // namespace covey::table
