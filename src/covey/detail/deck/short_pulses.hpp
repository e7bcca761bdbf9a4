#pragma once

#include "covey/detail/deck/deck.hpp"

namespace covey {

/// A warning if, for values within their bounds, the right sides switch twice within one fixed step; else
/// empty.
std::string short_pulse_warning(const CallerValues& given, const RunSpec& spec);

}  // namespace covey
