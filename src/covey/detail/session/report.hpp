#pragma once

// The part of a report that every front gives. docs/reference/reports.md describes the fields: add to them,
// and never change or remove one.

#include "covey/detail/session/outcome.hpp"
#include "covey/detail/session/statistics_report.hpp"

namespace covey {

inline constexpr int report_format = 1;

std::string checksum_text(std::uint64_t checksum);

/// The shape's four fields, with null for one that had no meaning.
Json shape_json(const LaunchShape& shape);

/// Its field `statistics` is left empty, for a StatisticsReport.
Json outcome_json(const RunSpec& spec, const Outcome& outcome);

/// The deck with its defaults filled in, under the keys of the TOML form.
Json deck_json(const RunSpec& spec);

/// For each status of failure: how many samples have it, and what it means.
Names failure_warnings(const Summary& summary, std::int64_t max_steps);
/// The warnings of the specification, of the review and of the statistics.
Names result_warnings(const RunSpec& spec, const Outcome& outcome, const Names& of_statistics);
/// One for each key of [loop] that had no effect.
Names unused_key_warnings(const Names& keys, Variant variant, Policy policy);

}  // namespace covey
