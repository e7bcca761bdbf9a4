#include "machine/runtime.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "build_info.hpp"
#include "cluster/job.hpp"
#include "cluster/launcher.hpp"
#include "covey/detail/base/device.hpp"
#include "covey/detail/simd/simd_width.hpp"
#include "machine/affinity.hpp"
#include "machine/host_facts.hpp"
#include "machine/kokkos_options.hpp"

namespace covey::app {
namespace {

std::string device_name() {
#if defined(KOKKOS_ENABLE_CUDA)
  return Space().cuda_device_prop().name;
#elif defined(KOKKOS_ENABLE_HIP)
  return Space().hip_device_prop().name;
#elif defined(KOKKOS_ENABLE_SYCL)
  return std::string(trimmed(Space().sycl_queue().get_device().get_info<sycl::info::device::name>()));
#elif defined(COVEY_ON_CPU)
  return cpu_model();
#else
  return std::string(Space::name()) + " device";
#endif
}

/// The PCI address names a GPU on its host, where its number depends on which ones a rank may see. It is
/// empty on other back ends.
std::string gpu_bus_id() {
  char text[32] = "";
#if defined(KOKKOS_ENABLE_CUDA)
  if (cudaDeviceGetPCIBusId(text, sizeof text, Space().cuda_device()) != cudaSuccess) return "";
#elif defined(KOKKOS_ENABLE_HIP)
  if (hipDeviceGetPCIBusId(text, sizeof text, Space().hip_device()) != hipSuccess) return "";
#endif
  return text;
}

std::string nvidia_bus_id() { return std::string_view(Space::name()) == "Cuda" ? gpu_bus_id() : ""; }

/// The most float64 lanes among the CPU's instruction sets that Kokkos SIMD can use.
int widest_simd_on_offer() {
#if defined(COVEY_ON_CPU) && defined(__x86_64__)
  if (__builtin_cpu_supports("avx512dq")) return 8;
  if (__builtin_cpu_supports("avx2")) return 4;
#elif defined(COVEY_ON_CPU) && defined(__aarch64__)
  // The call fails on a CPU without SVE.
  const int sve = ::prctl(PR_SVE_GET_VL);
  return sve < 0 ? 2 : (sve & PR_SVE_VL_LEN_MASK) / static_cast<int>(sizeof(double));
#endif
  return 1;
}

bool is_chosen(const Names& options, std::string_view option, std::initializer_list<const char*> variables) {
  return std::ranges::any_of(options, [&](const std::string& given) { return given.starts_with(option); }) ||
         std::ranges::any_of(variables,
                             [](const char* variable) { return std::getenv(variable) != nullptr; });
}

/// Unless the user has chosen: ranks that have the same cores divide them, and each takes a GPU by its rank
/// on the node.
void share_out_node(const Cores& cores, const Neighbours& neighbours, Names& options) {
  const int sharers = neighbours.on_same_cores;
  if (sharers > 1 && !is_chosen(options, "--kokkos-num-threads", {"OMP_NUM_THREADS", "KOKKOS_NUM_THREADS"})) {
    options.push_back("--kokkos-num-threads=" +
                      std::to_string(std::max<std::ptrdiff_t>(std::ssize(cores) / sharers, 1)));
  }
  if (on_cpu || is_chosen(options, "--kokkos-device-id", {"KOKKOS_DEVICE_ID"}) ||
      is_chosen(options, "--kokkos-map-device-id-by", {"KOKKOS_MAP_DEVICE_ID_BY"})) {
    return;
  }
  options.push_back("--kokkos-device-id=" +
                    std::to_string(neighbours.rank_on_host % std::max(Kokkos::num_devices(), 1)));
}

}  // namespace

Build this_build() {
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
          simd_width()};
}

std::string kokkos_configuration() {
  std::ostringstream text;
  // The SYCL back end prints a part of it to standard output.
  std::streambuf* const output = std::cout.rdbuf(text.rdbuf());
  Kokkos::print_configuration(text, !on_cpu);
  std::cout.rdbuf(output);
  return text.str();
}

void declare_metadata(const std::string& key, const std::string& value) {
  Kokkos::Tools::declareMetadata(key, value);
}

Runtime::Runtime(const Names& kokkos_options) : kokkos_options_(kokkos_options) {
  check_kokkos_options(kokkos_options);
  const Cores cores = startup_cores();
  const Neighbours neighbours = find_neighbours(host_name(), cores);
  if (world().size() > 1) share_out_node(cores, neighbours, kokkos_options_);
  // Kokkos warns unless OpenMP's binding is stated. Unbound is OpenMP's own default, and safe on a shared
  // node.
  if (std::getenv("OMP_PLACES") == nullptr) ::setenv("OMP_PROC_BIND", "false", 0);

  // Kokkos would warn of shared cores from every rank, and without the fix; see Placement::crowding.
  if (launched_by_mpirun() || world().size() > 1) ::setenv("KOKKOS_DISABLE_WARNINGS", "1", 0);

  Names arguments{"covey"};
  arguments.insert(arguments.end(), kokkos_options_.begin(), kokkos_options_.end());
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  int count = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);
  Kokkos::initialize(count, pointers.data());
  machine_ = {device_name(),
              Space().concurrency(),
              widest_simd_on_offer(),
              nvidia_bus_id(),
              neighbours.on_host,
              gather_placement({host_name(), device_name(), gpu_bus_id()}, cores_of_threads()),
              on_cpu ? 1 : count_ranks_on_gpu(host_name(), gpu_bus_id())};
}

Runtime::~Runtime() { Kokkos::finalize(); }

}  // namespace covey::app
