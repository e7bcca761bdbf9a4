#pragma once

// Measurements that the card takes of the machine, and through the callbacks of Kokkos Tools.

#include <cstdint>
#include <functional>
#include <optional>

namespace covey::app {

/// In bytes a second, of all ranks.
double measure_bandwidth(int ranks_on_host);

/// The time that `work` spends inside kernels. Empty if the user has loaded a tool of their own.
std::optional<double> kernel_seconds(const std::function<void()>& work);

/// The bytes of GPU memory that `work` allocates and keeps. Empty on a CPU, or if a tool is loaded.
std::optional<std::int64_t> device_bytes(const std::function<void()>& work);

}  // namespace covey::app
