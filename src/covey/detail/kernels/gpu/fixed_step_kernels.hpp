#pragma once

#include "covey/detail/kernels/common_kernels.hpp"
#include "covey/detail/kernels/gpu/binned.hpp"
#include "covey/detail/kernels/gpu/chunks.hpp"
#include "covey/detail/kernels/gpu/tile_sorter.hpp"

namespace covey {

/// The kernels of a GPU: one sample a thread.
template <class M, class Method, class Real>
class GpuFixedStepKernels final : public CommonKernels {
 public:
  GpuFixedStepKernels(const Space& space, const M& model, const Method& method,
                      const Ensemble<Real>& ensemble, int team_size)
      : CommonKernels(space, ensemble, method, team_size),
        problem_(make_problem<typename Method::Tableau>(model, ensemble, timeline())) {}

  bool packed() const override { return false; }
  int step_cost() const override { return model_parts::rk4_cost<M>; }
  int resident_lanes() const override {
    return launcher().resident_lanes(GroupKernel<gpu::Persistent<P>>{{problem_, {}, nullptr}, 1});
  }

  void advance(const Launch& launch) override {
    launcher().launch(labels::advance, launch.policy, advance_kernel(launch));
  }

  void record(const Launch& launch, int count) override {
    record_graph(labels::advance, launch.policy, advance_kernel(launch), count);
  }

  void advance_persistent(const Launch& launch) override {
    GroupKernel<gpu::Persistent<P>> kernel{{problem_, launch, launcher().counters()}, 0};
    kernel.groups = Kokkos::min(gpu::groups_to_cover(launch, launcher().group_size(launch.policy)),
                                launcher().resident_groups(launch.policy, kernel));
    launcher().note_shape(launch, 0, 0);
    launcher().rewind();
    launcher().launch(labels::persistent, launch.policy, kernel);
  }

  void advance_binned(const Launch& launch) override {
    const bool is_staged = launch.policy == Policy::team && Staged::suits;
    const gpu::MapSort sort = is_staged ? gpu::MapSort{staged_tile_size(), nullptr, nullptr}
                                        : sorter_.map_sort(launcher(), launch.policy, size());
    launcher().note_shape(launch, 0, sort.tile_size);
    launcher().launch(labels::binned, launch.policy,
                      GroupKernel<gpu::Binned<P>>{
                          {problem_, launch, sort, launcher().counters()},
                          gpu::groups_to_cover(launch, sort.tile_size),
                          is_staged ? Staged::bytes(sort.tile_size) + alignof(double) : sort.scratch_bytes});
  }

 private:
  using P = Problem<M, typename Method::Tableau, Real>;
  using Staged = gpu::StagedTile<P>;

  void launch_plain(const Launch& launch) override {
    plain::for_each_sample(launcher(), launch, plain::FixedSteps<P>{problem_});
  }

  int staged_tile_size() const {
    const std::size_t capacity = Launcher::scratch_limit() - Staged::bytes(0) - alignof(double);
    const auto fitting = static_cast<int>(capacity / Staged::sample_bytes);
    // Tiles of whole warps keep the arrays aligned, but a CPU's warp is one thread.
    constexpr int grain = 8;
    const int tile = gpu::tile_size(launcher(), size(), fitting / 64 * 64);
    return divide_up(tile, grain) * grain;
  }

  GroupKernel<gpu::Advance<P>> advance_kernel(const Launch& launch) {
    const int chunk = gpu::chunk_size(launcher(), launch);
    const int lanes = launch.policy == Policy::team && !on_cpu ? launcher().vector_length() : 1;
    launcher().note_shape(launch, lanes, chunk);
    return {{problem_, launch, chunk, lanes, launcher().counters()},
            gpu::groups_to_cover(launch, chunk),
            0,
            lanes};
  }

  P problem_;
  gpu::TileSorter sorter_;
};

}  // namespace covey
