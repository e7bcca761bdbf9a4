#pragma once

#include <optional>
#include <string>

#include "cluster/placement.hpp"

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
  int ranks_on_host;
  Placement placement;   ///< on the root alone
  int ranks_on_gpu = 1;  ///< that share the memory of this rank's GPU; 1 on a CPU
};

/// This needs a Runtime.
std::string kokkos_configuration();

/// Passes a fact to the loaded Kokkos Tools, if any. This needs a Runtime.
void declare_metadata(const std::string& key, const std::string& value);

/// Keeps Kokkos initialised while it lives.
class Runtime {
 public:
  /// Collective. Takes `--kokkos-*` options. Throws InputError on one that Kokkos would ignore or abort on.
  explicit Runtime(const Names& kokkos_options);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  const Machine& machine() const { return machine_; }
  /// Those given, and the threads and the GPU that were picked for this rank.
  const Names& kokkos_options() const { return kokkos_options_; }

 private:
  Names kokkos_options_;
  Machine machine_;
};

}  // namespace covey::app
