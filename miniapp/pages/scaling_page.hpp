#pragma once

#include "pages/comparison_page.hpp"

namespace covey::app {

/// A table and curves of the speed-up and the efficiency for each set of runs that differ in their ranks:
/// strong scaling if they have the same samples, and weak if they have as many for each rank. Returns how
/// many files they show.
std::size_t add_scaling(const std::vector<Measurements>& files, Page& page);

}  // namespace covey::app
