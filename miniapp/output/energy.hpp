#pragma once

// A benchmark's energy: its mean power, over all ranks, times its time. docs/benchmark/run-rules.md has the
// method.

#include "covey/detail/io/json.hpp"
#include "covey/detail/session/outcome.hpp"
#include "machine/power_meter.hpp"

namespace covey::app {

/// Collective. The sum over the ranks, in watts; empty unless every rank knows its share.
std::optional<double> total_watts(const PowerMeter& meter);

/// A report's `energy`, which is null without `watts`.
Json energy_json(std::optional<double> watts, double seconds, std::int64_t samples);

/// Collective. The `energy` of a run. It costs a second, and so is measured only under the run rules.
Json energy_of(const RunSpec& deck, const Outcome& outcome, const Machine& machine);

/// Prints nothing for a null.
void print_energy(const Json& energy);

}  // namespace covey::app
