#pragma once

// The flame's keys, which --set and --sweep give.

#include "covey/detail/deck/deck.hpp"
#include "covey/detail/io/json.hpp"
#include "flame/problem.hpp"
#include "machine/runtime.hpp"

namespace covey::flame {

/// Throws InputError on a bad key or value, or if the job's ranks cannot share the grid.
Problem read_problem(const std::vector<Override>& settings);

/// Collective. Throws InputError if a rank's block would not fit its memory.
void check_memory(const Problem& problem, const app::Machine& machine);

/// Every key with its value, in the form of a run's deck.
Json settings_json(const Problem& problem);

/// One for each key of [loop] that had no effect on this loop.
Names unused_key_warnings(const Problem& problem, const RunReport& loop);

/// The run rules ask for this many.
inline constexpr int least_repeats = 3;

/// Empty if such a run conforms to the run rules.
Names broken_run_rules(const Problem& problem, int repeats);

}  // namespace covey::flame
