#pragma once

#include "covey/detail/ensemble/host_samples.hpp"

namespace covey::app {

/// The largest difference between results of inputs/coupled.toml and plain RK4, over up to 256 samples that
/// are spread through the batch. Infinite if one is not finite.
double largest_coupled_error(const Layout& layout, double dt, const HostSamples<double>& inputs,
                             const HostSamples<double>& results);

}  // namespace covey::app
