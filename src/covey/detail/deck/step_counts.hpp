#pragma once

#include "covey/detail/deck/deck.hpp"

namespace covey {

/// The least and the greatest that one of a run's values can be.
Uniform bounds_of_value(const std::string& name, const CallerValues& given, const RunSpec& spec);

/// The most fixed steps that any sample can ask for.
double most_steps_asked_for(const CallerValues& given, const RunSpec& spec);

/// Beyond the default cap, a count is more likely a slip in dt or t_end than a wish to wait for days.
bool asks_for_endless_samples(const CallerValues& given, const RunSpec& spec);

}  // namespace covey
