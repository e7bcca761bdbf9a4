#pragma once

#include "pages/benchmark_rows.hpp"
#include "pages/page.hpp"

namespace covey::app {

/// A table for each suite, and for each cost of the ladder, with columns for each file.
/// docs/benchmark/costs.md explains the rows.
Page costs_page(const std::vector<BenchmarkRows>& files);

}  // namespace covey::app
