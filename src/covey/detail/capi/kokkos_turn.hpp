#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "covey/capi/covey.h"
#include "covey/detail/direct/array_runner.hpp"

namespace covey::capi {

/// What a process has shown of the GPU that it wants, by the time of covey's first turn.
struct GpuHints {
  int gpus = 0;                        ///< that the process can see
  bool has_kokkos_variable = false;    ///< one of those by which Kokkos chooses a GPU is set
  int array_device = COVEY_HOST;       ///< where the call's arrays lie
  int current_device = 0;              ///< of the calling thread
  std::optional<int> local_rank = {};  ///< LOCAL_RANK, which torchrun and its kin set
};

/// The GPU on which to start Kokkos. If it is empty Kokkos chooses: by its variables, or else by the rank on
/// the node that mpirun or srun gives, or else the first.
constexpr std::optional<int> choose_gpu(const GpuHints& hints) {
  if (hints.gpus < 1 || hints.has_kokkos_variable) return std::nullopt;
  if (hints.array_device >= 0 && hints.array_device < hints.gpus) return hints.array_device;
  // Device 0 is also current in a thread that has chosen none, so it says nothing.
  if (hints.current_device > 0) return hints.current_device;
  // A launcher may show each rank only its own GPU.
  if (hints.local_rank) return *hints.local_rank % hints.gpus;
  return std::nullopt;
}

/// Gives the thread back the GPU that was current when this was made. It does nothing in a build for a CPU.
class DeviceGuard {
 public:
  DeviceGuard();
  ~DeviceGuard();
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;

 private:
  int callers_device_;
};

/// One thread's turn at Kokkos. A C caller cannot start Kokkos, so the first turn does, unless the program
/// has; it is then finalised at exit, after every runner. Kokkos's GPU is the thread's current one during the
/// turn, and the caller's own is afterwards.
class KokkosTurn {
 public:
  /// Waits for other threads' turns. Throws where Kokkos would abort or hang. `array_device` is where the
  /// call's arrays lie, which the first turn takes as a hint.
  explicit KokkosTurn(const codegen::Waiting& waiting, int array_device = COVEY_HOST);

  /// The GPU that Kokkos runs on, or COVEY_HOST.
  int device() const;
  int threads() const;
  /// The runner lives until it is dropped or the program exits, whichever is first.
  template <class AnyRunner>
  AnyRunner* keep(std::unique_ptr<AnyRunner> runner) const {
    return static_cast<AnyRunner*>(hold(std::move(runner)));
  }
  static void drop(Runner* runner) noexcept;

 private:
  Runner* hold(std::unique_ptr<Runner> runner) const;

  std::unique_lock<std::recursive_timed_mutex> lock_;
  std::optional<DeviceGuard> guard_;
};

}  // namespace covey::capi
