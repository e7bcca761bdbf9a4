#pragma once

#include "pages/measurements.hpp"

namespace covey::app {

/// A row for each timing of each file, with a column for each key that was swept.
std::string timings_csv(const std::vector<Measurements>& files);

}  // namespace covey::app
