#include "machine/probes.hpp"

#include <cstring>

#include "cluster/job.hpp"
#include "covey/detail/kernels/ceiling.hpp"

namespace covey::app {
namespace {

namespace tools = Kokkos::Tools::Experimental;

// Callbacks are plain functions, so what they measure is global.
Kokkos::Timer kernel_timer;
double seconds_in_kernels = 0;
std::int64_t bytes_on_device = 0;

/// Runs `work` with these callbacks, unless they would displace a tool's. Returns whether it used them.
bool observe(const tools::EventSet& callbacks, const std::function<void()>& work) {
  const bool is_free = !Kokkos::Tools::profileLibraryLoaded();
  struct Restore {
    tools::EventSet previous = tools::get_callbacks();
    ~Restore() { tools::set_callbacks(previous); }
  } const restore;
  if (is_free) tools::set_callbacks(callbacks);
  work();
  return is_free;
}

template <int Sign>
void count_bytes(Kokkos::Tools::SpaceHandle space, const char* /*label*/, const void* /*data*/,
                 std::uint64_t bytes) {
  if (std::strcmp(space.name, Space::memory_space::name()) == 0) {
    bytes_on_device += Sign * static_cast<std::int64_t>(bytes);
  }
}

}  // namespace

double measure_bandwidth(int ranks_on_host) {
  world().barrier();
  return world().sum(covey::measure_bandwidth(Space(), on_cpu ? ranks_on_host : 1));
}

std::optional<double> kernel_seconds(const std::function<void()>& work) {
  // Kokkos fences before it calls either of these.
  tools::EventSet callbacks{};
  callbacks.begin_parallel_for = callbacks.begin_parallel_reduce = callbacks.begin_parallel_scan =
      [](const char* /*label*/, std::uint32_t /*device*/, std::uint64_t* /*id*/) { kernel_timer.reset(); };
  callbacks.end_parallel_for = callbacks.end_parallel_reduce = callbacks.end_parallel_scan =
      [](std::uint64_t /*id*/) { seconds_in_kernels += kernel_timer.seconds(); };
  seconds_in_kernels = 0;
  return observe(callbacks, work) ? std::optional(seconds_in_kernels) : std::nullopt;
}

std::optional<std::int64_t> device_bytes(const std::function<void()>& work) {
  tools::EventSet callbacks{};
  callbacks.allocate_data = count_bytes<1>;
  callbacks.deallocate_data = count_bytes<-1>;
  bytes_on_device = 0;
  return observe(callbacks, work) && !on_cpu ? std::optional(bytes_on_device) : std::nullopt;
}

}  // namespace covey::app
