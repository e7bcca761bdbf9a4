#include "covey/detail/capi/kokkos_turn.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>
#include <utility>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/space.hpp"
#include "covey/detail/capi/forked_openmp.hpp"

namespace covey::capi {
namespace {

struct Process {
  std::recursive_timed_mutex turn;
  std::map<Runner*, std::unique_ptr<Runner>> runners;
  bool watches_forks = false;
  /// A fork has none of Kokkos's threads, and would wait for them for ever.
  std::atomic<bool> is_fork = false;
  std::thread::id first_caller;
};

/// Never destroyed: a caller's own destructors may come later.
Process& process() {
  static auto* const only = new Process;
  return *only;
}

// Devices have the numbers of the GPU's runtime, as the caller's arrays do. Kokkos::device_id() differs from
// them under KOKKOS_VISIBLE_DEVICES.
#if defined(KOKKOS_ENABLE_CUDA)

constexpr bool has_gpu_runtime = true;

int count_gpus() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

int current_device() {
  int device = 0;
  return cudaGetDevice(&device) == cudaSuccess ? device : COVEY_HOST;
}

bool set_device(int device) { return cudaSetDevice(device) == cudaSuccess; }
int kokkos_device() { return Space().cuda_device(); }

#elif defined(KOKKOS_ENABLE_HIP)

constexpr bool has_gpu_runtime = true;

int count_gpus() {
  int count = 0;
  return hipGetDeviceCount(&count) == hipSuccess ? count : 0;
}

int current_device() {
  int device = 0;
  return hipGetDevice(&device) == hipSuccess ? device : COVEY_HOST;
}

bool set_device(int device) { return hipSetDevice(device) == hipSuccess; }
int kokkos_device() { return Space().hip_device(); }

#else

// A CPU and SYCL have no current device.
constexpr bool has_gpu_runtime = false;

int count_gpus() { return 0; }
int current_device() { return COVEY_HOST; }
bool set_device(int /*device*/) { return true; }
// The simulated GPU has no number in Kokkos, and counts as the first.
int kokkos_device() { return on_cpu ? COVEY_HOST : std::max(Kokkos::device_id(), 0); }

#endif

/// Setting a device creates a context on it, so one that is already current is left alone.
bool make_current(int device) { return device == current_device() || set_device(device); }

void use_kokkos_device() {
  if (!make_current(kokkos_device()))
    throw std::runtime_error("cannot switch to GPU " + std::to_string(kokkos_device()));
}

bool is_index(const std::string& text) {
  return !text.empty() && text.size() <= 4 && text.find_first_not_of("0123456789") == std::string::npos;
}

GpuHints gather_hints(int array_device) {
  GpuHints hints{.gpus = count_gpus(), .array_device = array_device, .current_device = current_device()};
  for (const char* variable : {"KOKKOS_DEVICE_ID", "KOKKOS_MAP_DEVICE_ID_BY", "KOKKOS_VISIBLE_DEVICES"}) {
    if (std::getenv(variable) != nullptr) hints.has_kokkos_variable = true;
  }
  // Some launchers give -1 to a process that runs alone.
  if (const char* rank = std::getenv("LOCAL_RANK"); rank != nullptr && is_index(rank))
    hints.local_rank = std::stoi(rank);
  return hints;
}

void finalise_at_exit() {
  if (process().is_fork) return;
  const std::unique_lock lock(process().turn, std::try_to_lock);
  if (!lock || Kokkos::is_finalized()) return;
  make_current(kokkos_device());
  process().runners.clear();
  Kokkos::finalize();
}

/// Kokkos aborts on these.
void refuse_bad_start() {
  const auto check = [](const char* variable, const auto& accepts) {
    const char* value = std::getenv(variable);
    if (value != nullptr && !accepts(std::string(value)))
      throw InputError("Kokkos cannot start with " + std::string(variable) + " = " + in_quotes(value));
  };
  check("KOKKOS_NUM_THREADS", [&](const std::string& text) { return is_index(text) && std::stoi(text) > 0; });
  check("KOKKOS_DEVICE_ID", is_index);
  check("KOKKOS_MAP_DEVICE_ID_BY",
        [](const std::string& text) { return text == "mpi_rank" || text == "random"; });
  for (const char* flag :
       {"KOKKOS_DISABLE_WARNINGS", "KOKKOS_PRINT_CONFIGURATION", "KOKKOS_TUNE_INTERNALS"}) {
    check(flag, [](const std::string& text) {
      return contains({"1", "0", "true", "false", "yes", "no"}, lower_case(text));
    });
  }
  if constexpr (has_gpu_runtime) {
    const int gpus = count_gpus();
    if (gpus == 0) throw std::runtime_error("this covey was built for a GPU, and there is none");
    check("KOKKOS_DEVICE_ID", [&](const std::string& text) { return std::stoi(text) < gpus; });
  }
}

void refuse_second_thread() {
  if (can_launch_from_any_thread) return;
  if (process().first_caller == std::thread::id()) process().first_caller = std::this_thread::get_id();
  if (process().first_caller == std::this_thread::get_id()) return;
  throw std::runtime_error(
      "on Kokkos's Threads back end, only the thread that called covey first can call it; "
      "build Kokkos with OpenMP to call from any thread");
}

}  // namespace

DeviceGuard::DeviceGuard() : callers_device_(current_device()) {}

DeviceGuard::~DeviceGuard() {
  if (callers_device_ != COVEY_HOST) make_current(callers_device_);
}

KokkosTurn::KokkosTurn(const codegen::Waiting& waiting, int array_device)
    : lock_(process().turn, std::defer_lock) {
  if (process().is_fork) {
    throw std::runtime_error(
        "covey cannot run in a fork of a process that has run it; start the process afresh, as Python's "
        "multiprocessing does with \"spawn\"");
  }
  while (!lock_.try_lock() && !lock_.try_lock_for(std::chrono::milliseconds(20))) {
    if (waiting) waiting();
  }
  if (Kokkos::is_finalized()) throw std::runtime_error("Kokkos has been finalised");
  refuse_second_thread();
  guard_.emplace();
  if (!Kokkos::is_initialized()) {
    refuse_bad_start();
    // Its advice on binding threads is for a program that owns its process.
    auto settings = Kokkos::InitializationSettings().set_disable_warnings(true);
    if (avoid_lost_threads()) settings.set_num_threads(1);
    if (const std::optional<int> gpu = choose_gpu(gather_hints(array_device))) settings.set_device_id(*gpu);
    Kokkos::initialize(settings);
    std::atexit(finalise_at_exit);
  }
  if (!std::exchange(process().watches_forks, true))
    ::pthread_atfork(nullptr, nullptr, [] { process().is_fork = true; });
  use_kokkos_device();
}

int KokkosTurn::device() const { return kokkos_device(); }

int KokkosTurn::threads() const { return Space().concurrency(); }

Runner* KokkosTurn::hold(std::unique_ptr<Runner> runner) const {
  Runner* kept = runner.get();
  process().runners[kept] = std::move(runner);
  return kept;
}

void KokkosTurn::drop(Runner* runner) noexcept {
  if (runner == nullptr || process().is_fork) return;
  const std::scoped_lock lock(process().turn);
  if (Kokkos::is_finalized()) return;
  const DeviceGuard guard;
  make_current(kokkos_device());
  process().runners.erase(runner);
}

}  // namespace covey::capi
