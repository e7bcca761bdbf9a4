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

/// The stepwise kernels of a CPU. They are compiled once, for every model, and are TapingKernels too.
template <class Real>
std::unique_ptr<Kernels> make_cpu_kernels(const Space& space, const std::shared_ptr<const ModelTable>& model,
                                          const Solver& solver, const Ensemble<Real>& ensemble,
                                          int team_size);

}  // namespace covey::stepwise
