#pragma once

// What a person reads: the summary on standard output, and warnings on standard error.

#include "covey/detail/io/json.hpp"
#include "covey/detail/session/outcome.hpp"
#include "machine/runtime.hpp"

namespace covey::app {

std::string seconds_text(double seconds);
/// With the range of the raw timings, as in "41.2 ms (40.8 to 43.1)".
std::string seconds_text(double seconds, const std::vector<double>& timings);
/// Follows a median time, with the number and range of the repeats. It is empty for a single one.
std::string repeats_text(const std::vector<double>& seconds);
/// Only the settings that had a meaning.
std::string shape_text(const LaunchShape& shape);
std::string version_text();

/// Only the root speaks.
void warn(const std::string& message);
/// Warns of narrow vectors, and of cores that are shared or idle.
void warn_of_slow_setup(const Machine& machine);
void warn_of(const Names& warnings);
/// Says how many samples did not reach their end, and why.
void warn_of_failed_samples(const RunSpec& deck, const Summary& summary);
/// Says once that the equations are being compiled.
codegen::Waiting compile_notice();

/// One line of a summary.
void print_field(std::string_view label, const std::string& text);
void print_machine(const Machine& machine);
void print_problem(const RunSpec& deck);
void print_outcome(const RunSpec& deck, const Outcome& outcome, double ceiling, const Json& energy);
/// The one line that begins with FOM, if the run has that figure.
void print_figure_of_merit(const RunSpec& deck, const Outcome& outcome);

}  // namespace covey::app
