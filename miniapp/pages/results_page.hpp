#pragma once

#include "covey/deck/run_spec.hpp"
#include "covey/io/json.hpp"
#include "covey/run/statistics_report.hpp"
#include "pages/page.hpp"

namespace covey::app {

/// The page of `--plot`. Python's `Result.plot` draws the same.
Page results_page(const RunSpec& deck, const Json& report, const StatisticsReport& statistics,
                  const std::vector<MapPlot>& maps, const Names& warnings);

}  // namespace covey::app
