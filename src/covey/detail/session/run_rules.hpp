#pragma once

// The rules under which a figure of merit compares between machines. docs/benchmark/run-rules.md states them.

#include "covey/detail/io/json.hpp"
#include "covey/detail/session/outcome.hpp"

namespace covey {

inline constexpr std::int64_t least_oscillators = 1'000'000;
inline constexpr int least_oscillator_repeats = 5;

/// The reasons why a run's figure of merit is not the benchmark's. It is empty if the run conforms.
Names broken_run_rules(const RunSpec& spec, const Outcome& outcome);

/// The rules that both benchmarks share: on the build's arithmetic, and on the repeats.
Names broken_common_rules(std::size_t repeats, std::size_t least_repeats);

/// Says that a run conforms, or why it does not.
std::string run_rules_text(const Names& broken);

/// A report's `run_rules`.
Json run_rules_json(const Names& broken);

}  // namespace covey
