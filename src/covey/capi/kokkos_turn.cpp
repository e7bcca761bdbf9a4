#include "covey/capi/kokkos_turn.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "covey/base/error.hpp"
#include "covey/base/space.hpp"
#include "covey/capi/forked_openmp.hpp"

namespace covey::capi {
namespace {

struct Process {
  std::recursive_timed_mutex turn;
  std::map<ArrayRunner*, std::unique_ptr<ArrayRunner>> runners;
  bool watches_forks = false;
  /// A fork has none of Kokkos's threads, and would wait for them for ever.
  std::atomic<bool> is_fork = false;
};

/// Never destroyed: a caller's own destructors may come later.
Process& process() {
  static auto* const only = new Process;
  return *only;
}

void finalise_at_exit() {
  if (process().is_fork) return;
  const std::unique_lock lock(process().turn, std::try_to_lock);
  if (!lock || Kokkos::is_finalized()) return;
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
  const auto is_index = [](const std::string& text) {
    return !text.empty() && text.size() <= 4 && text.find_first_not_of("0123456789") == std::string::npos;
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
#ifdef KOKKOS_ENABLE_CUDA
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
    throw std::runtime_error("this covey was built for a GPU, and there is none");
  check("KOKKOS_DEVICE_ID", [&](const std::string& text) { return std::stoi(text) < devices; });
#endif
}

}  // namespace

KokkosTurn::KokkosTurn(const equations::Waiting& waiting) : lock_(process().turn, std::defer_lock) {
  if (process().is_fork) {
    throw std::runtime_error(
        "covey cannot run in a fork of a process that has run it; start the process afresh, as Python's "
        "multiprocessing does with \"spawn\"");
  }
  while (!lock_.try_lock() && !lock_.try_lock_for(std::chrono::milliseconds(20))) {
    if (waiting) waiting();
  }
  if (Kokkos::is_finalized()) throw std::runtime_error("Kokkos has been finalised");
  if (!Kokkos::is_initialized()) {
    refuse_bad_start();
    // Its advice on binding threads is for a program that owns its process.
    auto settings = Kokkos::InitializationSettings().set_disable_warnings(true);
    if (avoid_lost_threads()) settings.set_num_threads(1);
    Kokkos::initialize(settings);
    std::atexit(finalise_at_exit);
  }
  if (!std::exchange(process().watches_forks, true))
    ::pthread_atfork(nullptr, nullptr, [] { process().is_fork = true; });
}

int KokkosTurn::device() const { return on_cpu ? COVEY_HOST : Kokkos::device_id(); }

int KokkosTurn::threads() const { return Space().concurrency(); }

ArrayRunner* KokkosTurn::keep(std::unique_ptr<ArrayRunner> runner) const {
  ArrayRunner* kept = runner.get();
  process().runners[kept] = std::move(runner);
  return kept;
}

void KokkosTurn::drop(ArrayRunner* runner) noexcept {
  if (runner == nullptr || process().is_fork) return;
  const std::scoped_lock lock(process().turn);
  if (!Kokkos::is_finalized()) process().runners.erase(runner);
}

}  // namespace covey::capi
