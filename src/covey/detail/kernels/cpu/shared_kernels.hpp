#pragma once

#include <memory>

#include "covey/detail/kernels/common_kernels.hpp"
#include "covey/detail/kernels/cpu/work_split.hpp"

namespace covey::cpu {

/// What each thread of a launch does.
class Body {
 public:
  Body() = default;
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;
  virtual ~Body() = default;

  virtual void run(const WarpGroup& thread_group) const = 0;
  virtual void run(const TeamGroup& thread_group) const = 0;
};

/// The launches of CpuFixedStepKernels. They are compiled once, because Kokkos's policies and graphs would be
/// a third of the time that a model takes to compile.
class SharedKernels : public CommonKernels {
 public:
  template <class Real>
  SharedKernels(const Space& space, const Ensemble<Real>& ensemble, const Solver& method, int team_size,
                int lanes)
      : CommonKernels(space, ensemble, method, team_size), lanes_(lanes) {}

  bool packed() const override { return true; }
  int resident_lanes() const override { return launcher().concurrency() * lanes_; }
  void advance(const Launch& launch) override;
  void record(const Launch& launch, int count) override;
  void advance_persistent(const Launch& launch) override;
  void advance_binned(const Launch& launch) override;

  enum class Kind : std::uint8_t { advance, persistent, binned };

 protected:
  virtual std::shared_ptr<const Body> body(Kind kind, const Launch& launch, const WorkSplit& split) const = 0;

 private:
  struct Call;

  GroupKernel<Call> kernel(Kind kind, const Launch& launch, int chunk, bool on_demand);
  GroupKernel<Call> advance_kernel(const Launch& launch, bool on_demand);

  int lanes_;  ///< of a bank
};

}  // namespace covey::cpu
