#pragma once

#include "card/cases.hpp"
#include "output/json_report.hpp"

namespace covey::app {

/// Collective. Runs both benchmarks under their run rules, and returns the card's `merit`. Throws
/// std::runtime_error if one fails verification.
Json measure_merit(const CardOptions& options, const Machine& machine);

}  // namespace covey::app
