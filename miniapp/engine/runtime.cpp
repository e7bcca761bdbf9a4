#include "engine/runtime.hpp"

#include <sched.h>

#include <cstdlib>
#include <fstream>

#include "build_info.hpp"
#include "covey/lanes/math.hpp"
#include "engine/kokkos_options.hpp"

namespace covey::app {
namespace {

std::string device_name() {
#if defined(KOKKOS_ENABLE_CUDA)
  return Space().cuda_device_prop().name;
#elif defined(COVEY_ON_CPU)
  std::ifstream cpus("/proc/cpuinfo");
  for (std::string line; std::getline(cpus, line);) {
    if (line.starts_with("model name")) return std::string(trimmed(line.substr(line.find(':') + 1)));
  }
  return "CPU";
#else
  return std::string(Space::name()) + " device";
#endif
}

std::string nvidia_bus_id() {
  char text[32] = "";
#ifdef KOKKOS_ENABLE_CUDA
  if (cudaDeviceGetPCIBusId(text, sizeof text, Space().cuda_device()) != cudaSuccess) return "";
#endif
  return text;
}

/// Of the instruction sets that Kokkos SIMD can use.
int widest_simd_on_offer() {
#if defined(COVEY_ON_CPU) && defined(__x86_64__)
  if (__builtin_cpu_supports("avx512dq")) return 8;
  if (__builtin_cpu_supports("avx2")) return 4;
#elif defined(COVEY_ON_CPU) && defined(__aarch64__)
  return 2;
#endif
  return 1;
}

}  // namespace

Build this_build() {
#ifdef COVEY_ON_CPU
  constexpr int simd_width = Pack<double>::register_lanes;
#else
  constexpr int simd_width = 1;
#endif
  const std::string kokkos_version = std::to_string(KOKKOS_VERSION_MAJOR) + '.' +
                                     std::to_string(KOKKOS_VERSION_MINOR) + '.' +
                                     std::to_string(KOKKOS_VERSION_PATCH);
  return {build_info::version,
          build_info::revision,
          build_info::compiler,
          build_info::flags,
          kokkos_version,
          Space::name(),
          on_cpu,
          simd_width};
}

void with_startup_affinity(const std::function<void()>& start) {
#if defined(KOKKOS_ENABLE_OPENMP) && defined(__linux__)
  cpu_set_t bound;
  if (omp_get_num_places() > 0 && ::sched_getaffinity(0, sizeof bound, &bound) == 0) {
    cpu_set_t all = bound;
    for (int place = 0; place < omp_get_num_places(); ++place) {
      std::vector<int> cpus(omp_get_place_num_procs(place));
      omp_get_place_proc_ids(place, cpus.data());
      for (const int cpu : cpus) CPU_SET(cpu, &all);
    }
    ::sched_setaffinity(0, sizeof all, &all);
    start();
    ::sched_setaffinity(0, sizeof bound, &bound);
    return;
  }
#endif
  start();
}

Runtime::Runtime(const Names& kokkos_options) {
  check_kokkos_options(kokkos_options);
  // Kokkos warns unless OpenMP's binding is stated. Unbound is OpenMP's own default, and safe on a shared
  // node.
  if (std::getenv("OMP_PLACES") == nullptr) ::setenv("OMP_PROC_BIND", "false", 0);

  Names arguments{"covey"};
  arguments.insert(arguments.end(), kokkos_options.begin(), kokkos_options.end());
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  int count = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);
  Kokkos::initialize(count, pointers.data());
  machine_ = {device_name(), Space().concurrency(), widest_simd_on_offer(), nvidia_bus_id()};
}

Runtime::~Runtime() { Kokkos::finalize(); }

}  // namespace covey::app
