#pragma once

// A team under SYCL. On some devices a sub-group spans only the vector lanes of one Kokkos thread. So a team
// is launched with one Kokkos thread for each warp, and its work-items are numbered here as they are under
// CUDA. Only thread_group.hpp includes this file.

#include "covey/detail/kernels/kernels.hpp"
#include "covey/detail/kernels/launch/warp.hpp"

#ifdef KOKKOS_ENABLE_SYCL

namespace covey {

class TeamGroup {
 public:
  using Member = Kokkos::TeamPolicy<Space>::member_type;
  static constexpr bool has_scratch = true;

  KOKKOS_FUNCTION TeamGroup(const Member& team, int vector_length)
      : team_(team), vector_length_(vector_length) {}

  KOKKOS_FUNCTION int id() const { return team_.league_rank(); }
  KOKKOS_FUNCTION int groups() const { return team_.league_size(); }
  KOKKOS_FUNCTION int rank() const { return work_item() / vector_length_; }
  KOKKOS_FUNCTION int size() const { return team_.team_size() * warp_width / vector_length_; }
  KOKKOS_FUNCTION void barrier() const { team_.team_barrier(); }

  KOKKOS_FUNCTION int max(int value) const {
    return sycl::reduce_over_group(work_group(), value, sycl::maximum<int>());
  }

  /// Adds up the counts of all work-items, since `tally_lanes` leaves each lane its own.
  template <class T>
  KOKKOS_FUNCTION T sum(T value) const {
    return sycl::reduce_over_group(work_group(), value, sycl::plus<T>());
  }

  KOKKOS_FUNCTION Tally sum(const Tally& own) const {
    return {sum(own.ended), sum(own.useful_steps), sum(own.executed_steps)};
  }

  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION void once(Work work) const {
    if (work_item() == 0) work();
  }

  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION Tally tally_lanes(int /*vector_length*/, Work work) const {
    Tally tally;
    work(work_item(), tally);
    return tally;
  }

  KOKKOS_FUNCTION int prefix(int amount) const {
    return sycl::exclusive_scan_over_group(work_group(), amount, sycl::plus<int>());
  }

  KOKKOS_FUNCTION int take(int* counter, int amount) const {
    const int before = prefix(amount);
    return fetch_add(counter, sum(amount)) + before;
  }

  KOKKOS_FUNCTION int claim(int* counter) const { return fetch_add(counter, 1); }

  KOKKOS_FUNCTION void* scratch(std::size_t bytes) const {
    return team_.team_scratch(0).get_shmem_aligned(bytes, alignof(double));
  }

  template <class T>
  KOKKOS_FUNCTION T& scratch() const {
    return *static_cast<T*>(team_.team_scratch(0).get_shmem_aligned(sizeof(T), alignof(T)));
  }

 private:
  KOKKOS_FUNCTION sycl::group<2> work_group() const { return team_.item().get_group(); }
  KOKKOS_FUNCTION int work_item() const { return static_cast<int>(team_.item().get_local_linear_id()); }

  /// One work-item fetches for the whole team.
  KOKKOS_FUNCTION int fetch_add(int* counter, int amount) const {
    const int first = work_item() == 0 ? Kokkos::atomic_fetch_add(counter, amount) : 0;
    return sycl::group_broadcast(work_group(), first);
  }

  const Member& team_;
  int vector_length_;
};

}  // namespace covey

#endif
