#pragma once

#include <functional>
#include <string>

#include "covey/base/text.hpp"

namespace covey::app {

/// What was fixed when covey was built. It can be asked for without a Runtime.
struct Build {
  std::string version;
  std::string revision;
  std::string compiler;
  std::string flags;
  std::string kokkos_version;
  std::string backend;
  bool on_cpu;
  int simd_width;  ///< float64 lanes in a register; 1 on a GPU
};

Build this_build();

struct Machine {
  std::string device;
  int threads;
  int simd_width;             ///< what the CPU offers, where the build may use less; 1 for a GPU
  std::string nvidia_bus_id;  ///< empty unless the device is an NVIDIA GPU
};

/// Calls `start` with this thread free to run on all of OpenMP's places. A process that it starts would
/// otherwise inherit the one core to which OpenMP has bound the thread.
void with_startup_affinity(const std::function<void()>& start);

/// Keeps Kokkos initialised while it lives.
class Runtime {
 public:
  /// Takes `--kokkos-*` options. Throws InputError on one that Kokkos would ignore or abort on.
  explicit Runtime(const Names& kokkos_options);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  const Machine& machine() const { return machine_; }

 private:
  Machine machine_;
};

}  // namespace covey::app
