#pragma once

#include "covey/detail/kernels/cpu/bodies.hpp"
#include "covey/detail/kernels/cpu/shared_kernels.hpp"

namespace covey {
namespace cpu {

template <class Work>
struct BodyOf final : Body {
  Work work;

  explicit BodyOf(const Work& each_thread) : work(each_thread) {}
  void run(const WarpGroup& thread_group) const override { work(thread_group); }
  void run(const TeamGroup& thread_group) const override { work(thread_group); }
};

template <class P>
std::shared_ptr<const Body> body_for(const P& problem, SharedKernels::Kind kind, const Launch& launch,
                                     const WorkSplit& split) {
  using Kind = SharedKernels::Kind;
  if (kind == Kind::advance) return std::make_shared<BodyOf<Advance<P>>>(Advance<P>{problem, launch, split});
  if (kind == Kind::binned) return std::make_shared<BodyOf<Binned<P>>>(Binned<P>{problem, launch, split});
  return std::make_shared<BodyOf<Persistent<P>>>(Persistent<P>{problem, launch, split});
}

}  // namespace cpu

/// The kernels of a CPU: samples advance in packs of SIMD registers.
template <class M, class Method, class Real>
class CpuFixedStepKernels final : public cpu::SharedKernels {
 public:
  CpuFixedStepKernels(const Space& space, const M& model, const Method& method,
                      const Ensemble<Real>& ensemble, int team_size)
      : SharedKernels(space, ensemble, method, team_size, cpu::Bank<P>::lanes),
        problem_(make_problem<typename Method::Tableau>(model, ensemble, timeline())) {}

  int step_cost() const override { return model_parts::rk4_cost<M>; }

 private:
  using P = Problem<M, typename Method::Tableau, Real>;

  std::shared_ptr<const cpu::Body> body(Kind kind, const Launch& launch,
                                        const cpu::WorkSplit& split) const override {
    return cpu::body_for(problem_, kind, launch, split);
  }

  void launch_plain(const Launch& launch) override {
    plain::for_each_sample(launcher(), launch, plain::FixedSteps<P>{problem_});
  }

  P problem_;
};

}  // namespace covey
