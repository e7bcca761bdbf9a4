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

#elif defined(KOKKOS_ENABLE_SYCL)

// SYCL throws by itself.
std::string take_launch_failure() { return ""; }

int multiprocessors(const Space& space) {
  const sycl::device device = space.sycl_queue().get_device();
  const auto units = static_cast<int>(device.get_info<sycl::info::device::max_compute_units>());
  // An Intel GPU counts each vector engine as a compute unit, and a team runs on all those of an Xe-core.
  if (!device.has(sycl::aspect::ext_intel_gpu_eu_count_per_subslice)) return units;
  return units /
         static_cast<int>(device.get_info<sycl::ext::intel::info::device::gpu_eu_count_per_subslice>());
}

std::optional<DeviceMemory> device_memory() {
  const sycl::device device = Space().sycl_queue().get_device();
  const auto total = static_cast<double>(device.get_info<sycl::info::device::global_mem_size>());
  if (!device.has(sycl::aspect::ext_intel_free_memory)) return DeviceMemory{total, total};
  return DeviceMemory{static_cast<double>(device.get_info<sycl::ext::intel::info::device::free_memory>()),
                      total};
}

#else

// A CPU's launch cannot fail.
std::string take_launch_failure() { return ""; }
int multiprocessors(const Space& /*space*/) { return 1; }
std::optional<DeviceMemory> device_memory() { return std::nullopt; }

#endif

}  // namespace covey
