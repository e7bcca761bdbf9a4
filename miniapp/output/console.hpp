#pragma once

// What a person reads: the summary on standard output, and warnings on standard error.

#include "engine/integrate.hpp"
#include "engine/runtime.hpp"

namespace covey::app {

std::string count_text(std::int64_t count);
std::string seconds_text(double seconds);
std::string checksum_text(std::uint64_t checksum);
/// Only the settings that had a meaning.
std::string shape_text(const LaunchShape& shape);
std::string version_text();

/// Only the root speaks.
void warn(const std::string& message);
/// Of narrow vectors, and of cores that are shared or idle.
void warn_of_slow_setup(const Machine& machine);
/// Says how many samples did not reach their end, and why.
void warn_of_failed_samples(const Deck& deck, const Summary& summary);

/// One line of a summary.
void print_field(std::string_view label, const std::string& text);
void print_machine(const Machine& machine);
void print_problem(const Deck& deck);
void print_outcome(const Deck& deck, const Outcome& outcome, double ceiling);
/// The one line that begins with FOM, if the run has that figure.
void print_figure_of_merit(const Outcome& outcome);

}  // namespace covey::app
