#pragma once

// The threads of a GPU that run in step, and what they can tell each other. On a CPU a warp is one thread.
// Under SYCL it is a sub-group. All threads of a warp must make the same calls.

#include <cstdint>

#include "covey/detail/base/space.hpp"

#ifdef COVEY_SIMULATED_GPU
#include "simulated_gpu/warp.hpp"
#else

namespace covey {

#if defined(KOKKOS_ENABLE_CUDA)
inline constexpr int warp_width = 32;
#elif defined(KOKKOS_ENABLE_HIP)
inline constexpr int warp_width = Kokkos::Impl::HIPTraits::WarpSize;
#elif defined(KOKKOS_ENABLE_SYCL)
// The build tells the compiler to give every kernel sub-groups of this size.
inline constexpr int warp_width = COVEY_SUB_GROUP_SIZE;
#else
inline constexpr int warp_width = 1;
#endif

namespace warp {

inline constexpr unsigned all_threads = 0xFFFFFFFFU;

#ifdef __SYCL_DEVICE_ONLY__
KOKKOS_FORCEINLINE_FUNCTION sycl::sub_group sub_group() {
  return sycl::ext::oneapi::this_work_item::get_sub_group();
}
#endif

/// The value that another thread of the warp holds.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T from_rank(T value, [[maybe_unused]] int rank) {
#if defined(__CUDA_ARCH__)
  return __shfl_sync(all_threads, value, rank);
#elif defined(__HIP_DEVICE_COMPILE__)
  return __shfl(value, rank, warp_width);
#elif defined(__SYCL_DEVICE_ONLY__)
  return sycl::select_from_group(sub_group(), value, rank);
#else
  return value;
#endif
}

template <class T, class Join>
KOKKOS_FORCEINLINE_FUNCTION T reduce(T value, [[maybe_unused]] Join join) {
#if defined(__CUDA_ARCH__)
  COVEY_UNROLL
  for (int distance = warp_width / 2; distance > 0; distance /= 2)
    value = join(value, __shfl_xor_sync(all_threads, value, distance));
#elif defined(__HIP_DEVICE_COMPILE__)
  COVEY_UNROLL
  for (int distance = warp_width / 2; distance > 0; distance /= 2)
    value = join(value, __shfl_xor(value, distance, warp_width));
#elif defined(__SYCL_DEVICE_ONLY__)
  COVEY_UNROLL
  for (int distance = warp_width / 2; distance > 0; distance /= 2)
    value = join(value, sycl::permute_group_by_xor(sub_group(), value, distance));
#endif
  return value;
}

KOKKOS_FORCEINLINE_FUNCTION int max(int value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_max_sync(all_threads, value);
#else
  return reduce(value, [](int a, int b) { return a < b ? b : a; });
#endif
}

KOKKOS_FORCEINLINE_FUNCTION std::int64_t sum(std::int64_t value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  // The hardware sums 32 bits in one instruction. Pieces of 22 bits leave room for the carries.
  constexpr unsigned piece_bits = 22;
  std::uint64_t total = 0;
  COVEY_UNROLL
  for (unsigned shift = 0; shift < 64; shift += piece_bits) {
    const unsigned piece = static_cast<std::uint64_t>(value) >> shift & ((1U << piece_bits) - 1);
    total += std::uint64_t{__reduce_add_sync(all_threads, piece)} << shift;
  }
  return static_cast<std::int64_t>(total);
#else
  return reduce(value, [](std::int64_t a, std::int64_t b) { return a + b; });
#endif
}

/// The threads in which something holds.
KOKKOS_FORCEINLINE_FUNCTION int count(bool holds) {
#if defined(__CUDA_ARCH__)
  return __popc(__ballot_sync(all_threads, holds));
#else
  return reduce(int{holds}, [](int a, int b) { return a + b; });
#endif
}

/// Adds 1 to a counter that only the caller's team uses, and returns what it held. Kokkos's atomics are for
/// the whole device, and slow in scratch memory.
KOKKOS_FORCEINLINE_FUNCTION int count_off(int* counter) {
#if defined(__CUDA_ARCH__)
  return atomicAdd_block(counter, 1);
#else
  return Kokkos::atomic_fetch_add(counter, 1);
#endif
}

/// After it, each thread sees what the others have written.
KOKKOS_FORCEINLINE_FUNCTION void barrier() {
#if defined(__CUDA_ARCH__)
  __syncwarp();
#elif defined(__HIP_DEVICE_COMPILE__)
  __threadfence_block();
  __builtin_amdgcn_wave_barrier();
#elif defined(__SYCL_DEVICE_ONLY__)
  sycl::group_barrier(sub_group());
#endif
}

}  // namespace warp
}  // namespace covey

#endif

namespace covey::warp {

/// A device's cycles. Where those cannot be read, all that lies between two readings takes one tick.
class Clock {
 public:
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t ticks() {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    return clock64();
#else
    return ++readings_;
#endif
  }

 private:
  [[maybe_unused]] std::int64_t readings_ = 0;
};

}  // namespace covey::warp
