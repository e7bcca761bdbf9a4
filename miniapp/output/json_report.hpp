#pragma once

// What the command adds to the library's report: the build, the machine, its ceiling and its ranks.

#include "covey/detail/session/report.hpp"
#include "machine/runtime.hpp"

namespace covey::app {

/// What every report starts with: its kind and format, the build and the machine.
Json report_heading(std::string_view kind, const Machine& machine);

/// One entry of `per_rank`.
Json rank_json(std::size_t rank, const Seat& seat, const RankWork& work);

/// The fields of one variant's run. `ceiling` is in sample-steps a second.
Json outcome_json(const RunSpec& deck, const Machine& machine, const Outcome& outcome, double ceiling);

/// A warning if the report's figure of merit conforms to the run rules, but is from a busy machine.
Names busy_machine_warnings(const Json& report);

}  // namespace covey::app
