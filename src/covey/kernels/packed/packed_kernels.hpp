#pragma once

#include "covey/kernels/packed/bodies.hpp"
#include "covey/kernels/packed/shared_kernels.hpp"

namespace covey {

/// The kernels of a CPU: samples advance in packs of SIMD registers.
template <class M, class Method, class Real>
class PackedKernels final : public packed::SharedKernels {
 public:
  PackedKernels(const Space& space, const M& model, const Method& method, const Ensemble<Real>& ensemble,
                int team_size)
      : SharedKernels(space, ensemble, method, team_size, packed::Bank<P>::lanes),
        problem_(make_problem<typename Method::Tableau>(model, ensemble, timeline())) {}

  int step_cost() const override { return model_parts::rk4_cost<M>; }

 private:
  using P = Problem<M, typename Method::Tableau, Real>;

  template <class Work>
  struct BodyOf final : packed::Body {
    Work work;

    BodyOf(const P& problem, const Launch& launch, const packed::Deal& deal) : work{problem, launch, deal} {}
    void run(const WarpCrew& crew) const override { work(crew); }
    void run(const TeamCrew& crew) const override { work(crew); }
  };

  std::shared_ptr<const packed::Body> body(Kind kind, const Launch& launch,
                                           const packed::Deal& deal) const override {
    if (kind == Kind::advance) return std::make_shared<BodyOf<packed::Advance<P>>>(problem_, launch, deal);
    if (kind == Kind::binned) return std::make_shared<BodyOf<packed::Binned<P>>>(problem_, launch, deal);
    return std::make_shared<BodyOf<packed::Persistent<P>>>(problem_, launch, deal);
  }

  void launch_plain(const Launch& launch) override {
    plain::for_each_sample(launcher(), launch, plain::FixedSteps<P>{problem_});
  }

  P problem_;
};

}  // namespace covey
