#pragma once

#include <atomic>

#include "covey/detail/kernels/common_kernels.hpp"

namespace covey::reverse {

/// The part of the reverse kernels that is the same for every model. A sweep cannot pause, so where someone
/// watches, a launch takes a slice of the samples in place of a budget of steps. On a CPU, a slice of long
/// samples can also be abandoned, and is then swept again. Its one variant is `binned`.
class SlicedKernels : public CommonKernels {
 public:
  using CommonKernels::CommonKernels;

  void advance_binned(const Launch& launch) override;
  void advance(const Launch& launch) override { advance_binned(launch); }
  void advance_persistent(const Launch& launch) override { advance_binned(launch); }
  void advance_plain(const Launch& launch) override { advance_binned(launch); }
  void rehearse(Advance /*kernel*/, Policy /*policy*/) override {}
  void record(const Launch& launch, int count) override;
  std::int64_t take_over() override;
  void watch_launches(const std::function<bool()>& is_wanted) override { is_wanted_ = is_wanted; }

 protected:
  virtual void sweep(Range entries) = 0;
  const std::atomic<bool>* abandoned() const { return &abandoned_; }

 private:
  /// False if the sweep was abandoned.
  bool sweep_while_wanted(Range entries);

  std::function<bool()> is_wanted_;
  std::atomic<bool> abandoned_ = false;
  int abandoned_at_ = -1;
  bool may_be_long_ = false;
  int next_ = 0;
  int slice_ = 0;
};

}  // namespace covey::reverse
