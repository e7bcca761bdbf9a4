#include "covey/detail/base/device.hpp"

namespace covey {

int resident_threads(const Space& space) { return space.concurrency(); }

#if defined(KOKKOS_ENABLE_CUDA)

std::string cuda_error_text(cudaError_t error) {
  return std::string(cudaGetErrorString(error)) + " (" + cudaGetErrorName(error) + ")";
}

std::string take_launch_failure() {
  const cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? "" : cuda_error_text(error);
}

int multiprocessors(const Space& space) { return space.cuda_device_prop().multiProcessorCount; }

std::optional<DeviceMemory> device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  if (cudaMemGetInfo(&free, &total) != cudaSuccess) return std::nullopt;
  return DeviceMemory{static_cast<double>(free), static_cast<double>(total)};
}

#elif defined(KOKKOS_ENABLE_HIP)

std::string take_launch_failure() {
  const hipError_t error = hipGetLastError();
  if (error == hipSuccess) return "";
  return std::string(hipGetErrorString(error)) + " (" + hipGetErrorName(error) + ")";
}

int multiprocessors(const Space& space) { return space.hip_device_prop().multiProcessorCount; }

std::optional<DeviceMemory> device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  if (hipMemGetInfo(&free, &total) != hipSuccess) return std::nullopt;
  return DeviceMemory{static_cast<double>(free), static_cast<double>(total)};
}

#else

// A CPU's launch cannot fail, and SYCL throws by itself.
std::string take_launch_failure() { return ""; }
int multiprocessors(const Space& /*space*/) { return 1; }
std::optional<DeviceMemory> device_memory() { return std::nullopt; }

#endif

}  // namespace covey
