#pragma once

#include "pages/measurements.hpp"
#include "pages/page.hpp"

namespace covey::app {

/// Each contender's time in each file, and its speed-up over the first file.
Page comparison_page(const std::vector<Measurements>& files, const std::vector<Measurements>& references);

}  // namespace covey::app
