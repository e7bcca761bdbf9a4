#include "covey/detail/base/space.hpp"

#ifdef COVEY_ON_CPU

#include "covey/detail/kernels/cpu/shared_kernels.hpp"
#include "covey/detail/kernels/cpu/tile_sort.hpp"

namespace covey::cpu {

struct SharedKernels::Call {
  std::shared_ptr<const Body> body;

  template <class ThreadGroup>
  void operator()(const ThreadGroup& thread_group) const {
    body->run(thread_group);
  }
};

GroupKernel<SharedKernels::Call> SharedKernels::kernel(Kind kind, const Launch& launch, int chunk,
                                                       bool on_demand) {
  const WorkSplit split = split_for(launcher(), launch, chunk, on_demand);
  return {{body(kind, launch, split)}, split.groups(launcher(), launch.policy)};
}

GroupKernel<SharedKernels::Call> SharedKernels::advance_kernel(const Launch& launch, bool on_demand) {
  return kernel(Kind::advance, launch, chunk_size(launcher(), launch, lanes_, 128), on_demand);
}

void SharedKernels::advance(const Launch& launch) {
  // A short launch is bound by memory, and gains more from a warm cache than from balance.
  constexpr int short_budget = 64;
  launcher().launch(labels::advance, launch.policy, advance_kernel(launch, launch.budget > short_budget));
}

void SharedKernels::record(const Launch& launch, int count) {
  record_graph(labels::advance, launch.policy, advance_kernel(launch, false), count);
}

void SharedKernels::advance_persistent(const Launch& launch) {
  launcher().launch(labels::persistent, launch.policy,
                    kernel(Kind::persistent, launch, chunk_size(launcher(), launch, lanes_, 16), true));
}

void SharedKernels::advance_binned(const Launch& launch) {
  auto binned = kernel(Kind::binned, launch, tile_size(launcher(), launch, lanes_), true);
  binned.scratch_bytes = sizeof(TileSort) + alignof(TileSort);
  launcher().launch(labels::binned, launch.policy, binned);
}

template TileSort::Extremes TileSort::sort(const WarpGroup&, const Timeline&, Range, int);
template TileSort::Extremes TileSort::sort(const TeamGroup&, const Timeline&, Range, int);

}  // namespace covey::cpu

#endif
