#include "covey/detail/base/build.hpp"

#include "covey/detail/base/device.hpp"
#include "covey/detail/base/text.hpp"
#include "library_facts.hpp"

namespace covey {

bool is_built_for_cpu() { return on_cpu; }

std::string build_text() {
  return std::string("covey " COVEY_VERSION_TEXT " (") + Space::name() + ", " COVEY_COMPILER_TEXT ")";
}

std::optional<double> free_gpu_bytes() {
  const std::optional<DeviceMemory> memory = device_memory();
  return memory ? std::optional(memory->free) : std::nullopt;
}

StackLimit gpu_stack_limit() {
#if defined(KOKKOS_ENABLE_HIP)
  StackLimit limit{131'056, "an AMD GPU allows"};
#elif defined(KOKKOS_ENABLE_SYCL)
  // SYCL has no way to ask, so this is the least of the other back ends' limits.
  StackLimit limit{131'056, "covey allows under SYCL"};
#else
  StackLimit limit{std::int64_t{512} << 10, "CUDA allows"};
#endif
  const std::optional<DeviceMemory> memory = Kokkos::is_initialized() ? device_memory() : std::nullopt;
  if (!memory) return limit;
  const int threads = resident_threads(Space());
  const auto share = static_cast<std::int64_t>(memory->total / threads);
  if (share >= limit.bytes) return limit;
  return {share, "this GPU, which keeps one for each of " + count_text(threads) + " threads, has memory for"};
}

}  // namespace covey
