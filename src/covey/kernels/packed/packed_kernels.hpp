#pragma once

#include <algorithm>

#include "covey/kernels/common_kernels.hpp"
#include "covey/kernels/packed/bodies.hpp"

namespace covey {

/// The kernels of a CPU: samples advance in packs of SIMD registers.
template <class M, class Method, class Real>
class PackedKernels final : public CommonKernels {
 public:
  PackedKernels(const Space& space, const M& model, const Method& method, const Ensemble<Real>& ensemble,
                int team_size)
      : CommonKernels(space, ensemble, method, team_size),
        problem_(make_problem<typename Method::Tableau>(model, ensemble, timeline())) {}

  bool packed() const override { return true; }
  int resident_lanes() const override { return launcher().concurrency() * lanes; }

  void advance(const Launch& launch) override {
    // A short launch is bound by memory, and gains more from a warm cache than from balance.
    constexpr int short_budget = 64;
    const bool on_demand = launch.budget > short_budget;
    if (on_demand) launcher().rewind();
    launcher().launch(labels::advance, launch.policy, advance_kernel(launch, on_demand));
  }

  void record(const Launch& launch, int count) override {
    record_graph(labels::advance, launch.policy, advance_kernel(launch, false), count);
  }

  void advance_persistent(const Launch& launch) override {
    launcher().rewind();
    launcher().launch(
        labels::persistent, launch.policy,
        kernel<packed::Persistent<P>>(launch, packed::chunk_size(launcher(), launch, lanes, 16), true));
  }

  void advance_binned(const Launch& launch) override {
    // Equal tiles, the same number for each crew, and as large as they can be: a larger tile sorts finer.
    const int crews = launcher().resident_crews(launch.policy);
    const int largest = packed::TileSort::largest_tile / lanes * lanes;
    const int tiles = divide_up(divide_up(size(), largest), crews) * crews;
    auto binned = kernel<packed::Binned<P>>(launch, divide_up(divide_up(size(), tiles), lanes) * lanes, true);
    binned.scratch_bytes = sizeof(packed::TileSort) + alignof(packed::TileSort);
    launcher().rewind();
    launcher().launch(labels::binned, launch.policy, binned);
  }

 private:
  using P = Problem<M, typename Method::Tableau, Real>;
  static constexpr int lanes = packed::Bank<P>::lanes;

  CrewKernel<packed::Advance<P>> advance_kernel(const Launch& launch, bool on_demand) const {
    return kernel<packed::Advance<P>>(launch, packed::chunk_size(launcher(), launch, lanes, 128), on_demand);
  }

  template <class Body>
  CrewKernel<Body> kernel(const Launch& launch, int chunk, bool on_demand) const {
    const packed::Deal deal{{0, launch.samples.count}, chunk, on_demand, launcher().counters()};
    return {{problem_, launch, deal}, deal.crews(launcher(), launch.policy)};
  }

  P problem_;
};

}  // namespace covey
