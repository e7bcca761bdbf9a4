#pragma once

// What host code needs to know of the back end. This header has no Kokkos in it.

#include <cstdint>
#include <optional>
#include <string>

namespace covey {

bool is_built_for_cpu();

/// covey's version, its back end and its compiler, on which the last bits of a result depend.
std::string build_text();

/// This needs Kokkos to be running. It is empty on a CPU, and falls when a kernel's stacks are reserved.
std::optional<double> free_gpu_bytes();

/// What bounds the stack of a GPU's thread, in bytes.
struct StackLimit {
  std::int64_t bytes;
  std::string reason;  ///< as in "CUDA allows"
};

/// While Kokkos is running it also counts the memory, since a GPU reserves a stack for every thread that it
/// can hold.
StackLimit gpu_stack_limit();

}  // namespace covey
