#pragma once

#include <cstdint>
#include <vector>

namespace covey {

/// What makes a condition's value stop a sample, or fire an event.
enum class Trigger : std::uint8_t { crossing, rising, falling, when };

/// How a value depends on the states and the time. The more that is known, the less a step is searched.
enum class Form : std::uint8_t {
  straight,  ///< a sum of them, each times a constant
  smooth,    ///< without corners and jumps
  any
};

/// Where a state may slide along a switch, the mode that stands for that.
enum class Sliding : std::uint8_t {
  never,
  between_booleans,  ///< between 0 and 1
  below,             ///< between the present whole number and the one below
  above
};

/// A value that is watched along each step.
struct Watch {
  Trigger trigger;
  Form form;
  int first_mode = 0, end_mode = 0;  ///< those that a switch holds
  Sliding sliding = Sliding::never;
};

struct Watches {
  /// Those of the stops, then of the events that have a crossing, and then of the switches.
  std::vector<Watch> conditions;
  std::vector<Form> helpers;
};

}  // namespace covey
