#pragma once

#include "covey/deck/deck.hpp"

namespace covey {

/// The least and the greatest that a value can be, wherever it comes from.
Uniform bounds_of_value(const std::string& name, const CallerValues& given, const RunSpec& spec);

/// A warning if, for values within their bounds, the right sides switch twice within one fixed step; else
/// empty.
std::string short_pulse_warning(const CallerValues& given, const RunSpec& spec);

}  // namespace covey
