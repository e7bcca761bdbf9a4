#pragma once

#include <Kokkos_Core.hpp>
#include <string>

// A macro, because a device compiler must not even see the host's SIMD types. The simulated GPU is a test
// build, which runs the device's kernels on the Serial back end.
#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP) && !defined(KOKKOS_ENABLE_SYCL) && \
    !defined(COVEY_SIMULATED_GPU)
#define COVEY_ON_CPU
#endif

// Loops over states are unrolled early, so that small arrays become registers. A loop that stands in every
// operation of a model is unrolled only if it is short, or the model would take long to compile.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define COVEY_UNROLL _Pragma("unroll")
#define COVEY_UNROLL_FEW _Pragma("unroll 4")
#elif defined(__GNUC__) && !defined(__CUDACC__)
#define COVEY_UNROLL _Pragma("GCC unroll 64")
#define COVEY_UNROLL_FEW _Pragma("GCC unroll 4")
#else
#define COVEY_UNROLL
#define COVEY_UNROLL_FEW
#endif

// In place of KOKKOS_FUNCTION, for a large function of which a CPU gets one copy. A GPU would pass its
// arguments in memory.
#if !defined(COVEY_ON_CPU)
#define COVEY_CALLED_FUNCTION KOKKOS_FUNCTION
#elif __has_cpp_attribute(gnu::noclone)
#define COVEY_CALLED_FUNCTION [[gnu::noinline, gnu::noclone, gnu::flatten]]
#else
#define COVEY_CALLED_FUNCTION [[gnu::noinline, gnu::flatten]]
#endif

#define COVEY_NOT_INLINED __attribute__((noinline))

// For a large lambda, which nvcc would call. All that it refers to would then have to lie in memory.
#ifdef COVEY_ON_CPU
#define COVEY_INLINED_ON_GPU
#else
#define COVEY_INLINED_ON_GPU __attribute__((always_inline))
#endif

namespace covey {

/// covey runs on the default back end of the Kokkos that it is built against.
using Space = Kokkos::DefaultExecutionSpace;

#ifdef COVEY_ON_CPU
inline constexpr bool on_cpu = true;
#else
inline constexpr bool on_cpu = false;
#endif
#ifndef COVEY_SIMULATED_GPU
static_assert(on_cpu == Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible,
              "covey does not know this Kokkos back end");
#endif

/// Kokkos's Threads back end aborts on a launch from any thread but the one that started it.
#ifdef KOKKOS_ENABLE_THREADS
inline constexpr bool can_launch_from_any_thread = false;
#else
inline constexpr bool can_launch_from_any_thread = true;
#endif

/// Whether one thread's work can skip the launch, which would wake the other threads and cost more than a
/// small kernel. It then waits for what is queued. A profiling tool must see every launch.
inline bool can_run_on_caller(const Space& space, const std::string& label) {
  if (!on_cpu || Kokkos::Tools::profileLibraryLoaded()) return false;
  space.fence(label);
  return true;
}

/// One value of every sample.
template <class T>
using Plane = Kokkos::View<T*, Space::memory_space>;

template <class T>
Plane<T> allocate_plane(const Space& space, const std::string& label, std::size_t size) {
  return Plane<T>(Kokkos::view_alloc(space, Kokkos::WithoutInitializing, label), size);
}

template <class T>
KOKKOS_INLINE_FUNCTION constexpr T divide_up(T amount, T unit) {
  return (amount + unit - 1) / unit;
}

}  // namespace covey
