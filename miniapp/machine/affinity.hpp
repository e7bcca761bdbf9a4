#pragma once

// Which cores this process and its threads may use. The sets are empty where the system does not say.

#include <functional>

#include "cluster/placement.hpp"

namespace covey::app {

/// What the process was started with, although OpenMP may have bound its first thread since.
Cores startup_cores();

/// The cores on which each of Kokkos's host threads may run.
ThreadsByCores cores_of_threads();

/// Calls `start` with this thread free to run on all of `startup_cores`. A process that it starts would
/// otherwise inherit the one core to which OpenMP has bound the thread.
void with_startup_affinity(const std::function<void()>& start);

}  // namespace covey::app
