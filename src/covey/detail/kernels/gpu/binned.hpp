#pragma once

// A GPU's `binned`: a thread group sorts its tile and integrates it, in one launch.

#include "covey/detail/kernels/gpu/bodies.hpp"
#include "covey/detail/kernels/gpu/tile_sort.hpp"

namespace covey::gpu {

/// A copy of one tile in a team's scratch memory. The planes are read and written in their own order, so both
/// are coalesced, and only the scratch memory sees the sorted one.
template <class P>
class StagedTile {
 public:
  using Real = typename P::Real;

  static constexpr std::size_t value_bytes = (P::state_count + P::parameter_count) * sizeof(Real);
  /// A larger sample leaves room for too few to sort, and its steps hide its scattered loads.
  static constexpr bool suits = value_bytes <= 64;
  static constexpr std::size_t sample_bytes =
      value_bytes + 2 * sizeof(std::int32_t) + sizeof(std::uint16_t) + sizeof(Status);

  KOKKOS_FUNCTION static constexpr std::size_t bytes(std::size_t capacity) {
    return capacity * sample_bytes + sizeof(Bins);
  }

  /// `capacity` is a multiple of 8, which keeps every array aligned.
  KOKKOS_FORCEINLINE_FUNCTION StagedTile(const P& whole, int origin, int capacity, void* scratch)
      : problem(whole), whole_(whole), origin_(origin), free_(static_cast<char*>(scratch)) {
    COVEY_UNROLL
    for (int k = 0; k < P::state_count; ++k) problem.states[k] = take<Real>(capacity);
    COVEY_UNROLL
    for (int k = 0; k < P::parameter_count; ++k) problem.parameters[k] = take<Real>(capacity);
    Timeline& timeline = problem.timeline;
    timeline.requested = take<std::int32_t>(capacity);
    timeline.taken = take<std::int32_t>(capacity);
    bins = take<Bins>(1);
    order = take<std::uint16_t>(capacity);
    timeline.status = take<Status>(capacity);
    if (timeline.t0 != nullptr) timeline.t0 += origin;
    if (timeline.t_end != nullptr) timeline.t_end += origin;
  }

  /// All loads come before the first store, so that they wait for the memory together.
  KOKKOS_FORCEINLINE_FUNCTION void load(int offset, bool starts) const {
    const int i = origin_ + offset;
    const auto states = P::template read<Real>(whole_.states, i);
    const auto parameters = P::template read<Real>(whole_.parameters, i);
    const std::int32_t requested = whole_.timeline.requested[i];
    const std::int32_t taken = starts ? 0 : whole_.timeline.taken[i];
    const Status status = starts ? Status::running : whole_.timeline.status[i];
    COVEY_UNROLL
    for (int k = 0; k < P::state_count; ++k) problem.states[k][offset] = states[k];
    COVEY_UNROLL
    for (int k = 0; k < P::parameter_count; ++k) problem.parameters[k][offset] = parameters[k];
    problem.timeline.requested[offset] = requested;
    problem.timeline.taken[offset] = taken;
    problem.timeline.status[offset] = status;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(int offset) const {
    const int i = origin_ + offset;
    const auto states = P::template read<Real>(problem.states, offset);
    const std::int32_t taken = problem.timeline.taken[offset];
    const Status status = problem.timeline.status[offset];
    if (whole_.timeline.t_end != nullptr) whole_.timeline.requested[i] = problem.timeline.requested[offset];
    COVEY_UNROLL
    for (int k = 0; k < P::state_count; ++k) whole_.states[k][i] = states[k];
    whole_.timeline.taken[i] = taken;
    whole_.timeline.status[i] = status;
  }

  P problem;  ///< whose samples are the offsets into the tile
  Bins* bins;
  std::uint16_t* order;

 private:
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* take(int count) {
    T* first = reinterpret_cast<T*>(free_);
    free_ += count * sizeof(T);
    return first;
  }

  const P& whole_;
  int origin_;
  char* free_;
};

template <class P>
struct Binned {
  P problem;
  Launch launch;
  MapSort map_sort;  ///< only its tile size, where tiles are staged
  Counters* counters;

  template <class ThreadGroup>
  KOKKOS_FUNCTION void operator()(const ThreadGroup& thread_group) const {
    Tally tally;
    if constexpr (ThreadGroup::has_scratch && StagedTile<P>::suits) {
      advance_staged(thread_group, tally);
    } else {
      advance_in_place(thread_group, tally);
    }
    // Tiles are few, so an atomic for each warp costs less than a team's reduction.
    counters->add(WarpGroup(thread_group.rank(), 1), tally);
  }

  template <class ThreadGroup>
  KOKKOS_FORCEINLINE_FUNCTION void advance_staged(const ThreadGroup& thread_group, Tally& tally) const {
    const Range tile = map_sort.tile(thread_group, launch);
    const Range offsets{0, tile.size()};
    const int capacity = map_sort.tile_size;
    const StagedTile<P> staged(problem, tile.begin, capacity,
                               thread_group.scratch(StagedTile<P>::bytes(capacity)));
    for (int offset = thread_group.rank(); offset < offsets.end; offset += thread_group.size()) {
      staged.load(offset, launch.starts);
      if (launch.starts) tally.ended += staged.problem.start(offset);
    }
    sort_tile(thread_group, offsets, *staged.bins, staged.order,
              [&](int offset) { return staged.problem.timeline.allowed_steps(offset, launch.budget); });
    for_each_group(thread_group, offsets, *staged.bins, [&](int entry) {
      Lane<P> lane;
      if (entry < offsets.end) lane.load(staged.problem, staged.order[entry], launch.budget);
      finish_together(staged.problem, lane, tally);
    });
    thread_group.barrier();
    for (int offset = thread_group.rank(); offset < offsets.end; offset += thread_group.size())
      staged.store(offset);
  }

  template <class ThreadGroup>
  KOKKOS_FORCEINLINE_FUNCTION void advance_in_place(const ThreadGroup& thread_group, Tally& tally) const {
    const Range tile = map_sort.tile(thread_group, launch);
    for (int i = tile.begin + thread_group.rank(); launch.starts && i < tile.end; i += thread_group.size())
      tally.ended += problem.start(i);
    Bins& bins = map_sort.sort(thread_group, problem.timeline, launch);
    for_each_group(thread_group, tile, bins, [&](int entry) {
      Lane<P> lane;
      if (entry < tile.end) lane.load(problem, map_sort.map[entry], launch.budget);
      finish_together(problem, lane, tally);
    });
  }
};

}  // namespace covey::gpu
