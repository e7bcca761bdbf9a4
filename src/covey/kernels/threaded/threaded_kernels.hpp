#pragma once

#include "covey/kernels/common_kernels.hpp"
#include "covey/kernels/threaded/bodies.hpp"
#include "covey/kernels/threaded/tile_sorter.hpp"

namespace covey {

/// The kernels of a GPU: one sample a thread. They run on a CPU too, which is how tests reach them.
template <class M, class Method, class Real>
class ThreadedKernels final : public CommonKernels {
 public:
  ThreadedKernels(const Space& space, const M& model, const Method& method, const Ensemble<Real>& ensemble,
                  int team_size)
      : CommonKernels(space, ensemble, method, team_size),
        problem_(make_problem<typename Method::Tableau>(model, ensemble, timeline())) {}

  bool packed() const override { return false; }
  int step_cost() const override { return model_parts::rk4_cost<M>; }
  int resident_lanes() const override { return launcher().concurrency(); }

  void reserve(Workspace workspace) override {
    if (workspace == Workspace::bins) sorter_.reserve(launcher().space(), size());
    CommonKernels::reserve(workspace);
  }

  void advance(const Launch& launch) override {
    launcher().launch(labels::advance, launch.policy, advance_kernel(launch));
  }

  void record(const Launch& launch, int count) override {
    record_graph(labels::advance, launch.policy, advance_kernel(launch), count);
  }

  void advance_persistent(const Launch& launch) override {
    CrewKernel<threaded::Persistent<P>> kernel{{problem_, launch, launcher().counters()}, 0};
    kernel.crews = Kokkos::min(crews_to_cover(launch), launcher().resident_crews(launch.policy, kernel));
    launcher().rewind();
    launcher().launch(labels::persistent, launch.policy, kernel);
  }

  void advance_binned(const Launch& launch) override {
    Launch sorted = launch;
    sorted.samples = sorter_.sort(launcher(), timeline(), launch);
    launcher().launch(labels::binned, launch.policy, advance_kernel(sorted));
  }

 private:
  using P = Problem<M, typename Method::Tableau, Real>;

  int crews_to_cover(const Launch& launch) const {
    return Kokkos::max(divide_up(launch.samples.count, launcher().crew_size(launch.policy)), 1);
  }

  CrewKernel<threaded::Advance<P>> advance_kernel(const Launch& launch) const {
    return {{problem_, launch, launcher().counters()}, crews_to_cover(launch)};
  }

  P problem_;
  threaded::TileSorter sorter_;
};

}  // namespace covey
