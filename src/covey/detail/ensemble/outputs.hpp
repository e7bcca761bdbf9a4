#pragma once

// The columns that events and outputs add to a result.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace covey {

struct EventColumns {
  std::string name;
  bool is_scheduled = false;
  int keep = 0;                 ///< the firings whose time and states are results
  std::int64_t stop_after = 0;  ///< 0 if it never ends a sample

  bool operator==(const EventColumns&) const = default;
};

/// What an output makes of a helper's course. `none` is its value at the end.
enum class Reduction : std::uint8_t { none, max, t_max, min, t_min, integral, mean };
inline constexpr std::array<std::string_view, 7> reduction_names{"",      "max",      "t_max", "min",
                                                                 "t_min", "integral", "mean"};

struct Output {
  std::string name;
  Reduction reduction = Reduction::none;
  int helper = 0;

  bool operator==(const Output&) const = default;
};

/// An output's text, taken apart.
struct OutputForm {
  Reduction reduction;
  std::string_view argument;  ///< a part of the text
};

/// max(C) is a reduction of C, and max(a, b) is an expression like any other.
OutputForm form_of_output(std::string_view text);

/// Why an event cannot be as it is; empty if it can. Its name is checked as a stop's is.
std::string objection_to_event(const EventColumns& event);

}  // namespace covey
