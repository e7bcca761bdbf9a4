#pragma once

#include <memory>

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/kernels/launch/launcher.hpp"
#include "covey/detail/kernels/stepwise/tape.hpp"
#include "covey/detail/methods/system.hpp"

namespace covey::stepwise {

/// The other face of those kernels, for reverse mode.
template <class Real>
class TapingKernels {
 public:
  TapingKernels() = default;
  TapingKernels(const TapingKernels&) = delete;
  TapingKernels& operator=(const TapingKernels&) = delete;
  virtual ~TapingKernels() = default;

  /// On the calling thread, which has this number: advances up to a bank of samples, each in the lane of its
  /// position among them, and adds their steps to the tape. Returns whether any runs on.
  virtual bool advance_bank(int thread, Range samples, bool starts, int budget,
                            Tape<StepwiseRow<Real>>& tape) const = 0;
};

/// bank_kernels.hpp defines it.
template <StepperKind Kind, class Real>
std::unique_ptr<Kernels> make_bank_kernels(const Space& space, const std::shared_ptr<const ModelTable>& model,
                                           const Solver& solver, const Ensemble<Real>& ensemble,
                                           int team_size);

/// The stepwise kernels of a CPU. They are compiled once, for every model, and are TapingKernels too.
template <class Real>
std::unique_ptr<Kernels> make_cpu_kernels(const Space& space, const std::shared_ptr<const ModelTable>& model,
                                          const Solver& solver, const Ensemble<Real>& ensemble,
                                          int team_size) {
  const auto make = needs_jacobian(solver.scheme)     ? make_bank_kernels<StepperKind::rosenbrock, Real>
                    : solver.scheme == Scheme::taylor ? make_bank_kernels<StepperKind::taylor, Real>
                                                      : make_bank_kernels<StepperKind::runge_kutta, Real>;
  return make(space, model, solver, ensemble, team_size);
}

}  // namespace covey::stepwise
