#pragma once

// What must be true of several keys together, and the defaults that follow from other keys.

#include "covey/detail/deck/section.hpp"

namespace covey {

/// The method of a deck that names none.
Scheme default_method(const Section& root, const RunSpec& spec);

/// Has atol follow the states' sizes unless it is given, and each sample refined unless any tolerance is.
void choose_tolerances(RunSpec& spec);

void apply_rules_of_settings(const Section& root, RunSpec& spec);
/// `written_samples` is the size that the deck itself gives, or 0.
void apply_rules_of_samples(const Section& root, const CallerValues& given, std::int64_t written_samples,
                            RunSpec& spec);

}  // namespace covey
