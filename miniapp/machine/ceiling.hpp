#pragma once

#include "covey/detail/deck/run_spec.hpp"

namespace covey::app {

int step_instructions(const RunSpec& deck);
/// The floating-point operations of a step of a benchmark's deck; empty where there is no agreed count.
std::optional<int> useful_flops(const RunSpec& deck);

/// The most sample-steps a second that the arithmetic units of all ranks allow for a step's own mix of
/// instructions, measured now, for about `seconds`.
double measure_ceiling(const RunSpec& deck, double seconds);

}  // namespace covey::app
