#pragma once

#include "pages/measurements.hpp"

namespace covey::app {

/// Draws the rate against each key that a comparison has swept over positive numbers.
void add_sweep_curves(const std::vector<Measurements>& files, Page& page);

}  // namespace covey::app
