#pragma once

// What host code needs to know of the back end. This header has no Kokkos in it.

#include <optional>
#include <string>

namespace covey {

bool is_built_for_cpu();

/// covey's version, its back end and its compiler, on which the last bits of a result depend.
std::string build_text();

/// This needs Kokkos to be running. It is empty on a CPU, and falls when a kernel's stacks are reserved.
std::optional<double> free_gpu_bytes();

}  // namespace covey
