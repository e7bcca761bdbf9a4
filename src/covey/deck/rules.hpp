#pragma once

// What must be true of several keys together, and the defaults that follow from other keys.

#include "covey/deck/section.hpp"

namespace covey {

void apply_rules_of_settings(const Section& root, RunSpec& spec);
void apply_rules_of_samples(const Section& root, const CallerValues& given, RunSpec& spec);

}  // namespace covey
