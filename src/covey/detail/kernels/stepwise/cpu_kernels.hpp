#pragma once

#include <memory>

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/kernels/launch/launcher.hpp"
#include "covey/detail/kernels/stepwise/tape.hpp"
#include "covey/detail/methods/bank_code.hpp"

namespace covey::stepwise {

/// A model as a CPU's stepwise kernels take it.
template <class Real>
struct BankModel {
  std::shared_ptr<const BankCode<Real>> code;
  BankSystem<Real> system;
  Watches watches;
  /// The same for one sample, which is how the plain loop takes it.
  std::shared_ptr<const BankCode<Real, Real>> lone_code;
  BankSystem<Real, Real> lone_system;

  template <bool Stiff, class M>
  static BankModel of(const M& model) {
    const auto code = std::make_shared<BankCodeOf<M, Real, Stiff>>(model);
    const auto lone_code = std::make_shared<BankCodeOf<M, Real, Stiff, Real>>(model);
    return {code, BankSystem<Real>::template of<M>(code.get()),
            model_parts::watches_of<model_parts::OwnModel<M>>(), lone_code,
            BankSystem<Real, Real>::template of<M>(lone_code.get())};
  }
};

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
std::unique_ptr<Kernels> make_cpu_kernels(const Space& space, const BankModel<Real>& model,
                                          const Solver& solver, const Ensemble<Real>& ensemble,
                                          int team_size);

}  // namespace covey::stepwise
