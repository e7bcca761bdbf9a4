#pragma once

// What covey asks of a GPU's own runtime, because Kokkos does not pass it on.

#include <optional>
#include <string>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/space.hpp"

namespace covey {

#ifdef KOKKOS_ENABLE_CUDA
std::string cuda_error_text(cudaError_t error);
#endif

/// Takes the reason why a launch from this thread has failed since the last call; empty if none has. It asks
/// the library's own runtime.
std::string take_launch_failure();

/// Throws DeviceError if a launch has failed. Kokkos does not look, and such a kernel simply never runs.
///
/// nvcc links a runtime of its own into a typed model's library, and only that one knows of the model's
/// launches. So this must be compiled into its caller, where no copy in another library can take its place.
[[gnu::always_inline]] inline void check_launches(const std::string& label) {
  if constexpr (on_cpu) return;
#ifdef KOKKOS_ENABLE_CUDA
  const cudaError_t own = cudaGetLastError();
  const std::string failure = own != cudaSuccess ? cuda_error_text(own) : take_launch_failure();
#else
  const std::string failure = take_launch_failure();
#endif
  if (!failure.empty()) throw DeviceError("the GPU could not launch " + label + ": " + failure);
}

/// Waits for the work queued on `space`, and throws DeviceError if some of it never ran.
inline void wait_for(const Space& space, const std::string& label) {
  space.fence(label);
  if constexpr (!on_cpu) check_launches("a kernel before " + label);
}

/// Waits for all that the process has queued on the GPU. A caller's arrays may come from a stream that
/// covey's own does not follow.
inline void wait_for_other_streams() {
  if constexpr (!on_cpu) Kokkos::fence("covey::other_streams");
}

/// The threads that the hardware runs at one time.
int resident_threads(const Space& space);
/// A GPU's multiprocessors or compute units; 1 where there is no such count.
int multiprocessors(const Space& space);

struct DeviceMemory {
  double free;  ///< a kernel's first launch lowers it by the stacks of all resident threads
  double total;
};

/// The sizes are in bytes. It is empty on a CPU, or if the back end cannot tell.
std::optional<DeviceMemory> device_memory();

}  // namespace covey
