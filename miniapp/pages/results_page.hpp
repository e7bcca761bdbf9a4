#pragma once

#include "covey/detail/deck/run_spec.hpp"
#include "covey/detail/io/json.hpp"
#include "covey/detail/session/statistics_report.hpp"
#include "pages/page.hpp"

namespace covey::app {

/// The page of `--plot`. Python's `Result.plot` draws the same.
Page results_page(const RunSpec& deck, const Json& report, const StatisticsReport& statistics,
                  const std::vector<MapPlot>& maps, const Names& warnings);

}  // namespace covey::app
