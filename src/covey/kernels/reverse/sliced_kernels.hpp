#pragma once

#include "covey/kernels/common_kernels.hpp"

namespace covey::reverse {

/// The part of the reverse kernels that is the same for every model. A sweep cannot pause, so where someone
/// watches, a launch takes a slice of the samples in place of a budget of steps. Its one variant is `binned`.
class SlicedKernels : public CommonKernels {
 public:
  using CommonKernels::CommonKernels;

  void advance_binned(const Launch& launch) override;
  void advance(const Launch& launch) override { advance_binned(launch); }
  void advance_persistent(const Launch& launch) override { advance_binned(launch); }
  void record(const Launch& launch, int count) override;
  std::int64_t take_over() override;

 protected:
  virtual void sweep(Range entries) = 0;

 private:
  int next_ = 0;
  int slice_ = 0;
};

}  // namespace covey::reverse
