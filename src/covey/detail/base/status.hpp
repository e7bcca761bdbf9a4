#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace covey {

/// The values enter the checksum: append only.
enum class Status : std::uint8_t {
  running,
  finished,
  stopped,
  max_steps,
  non_finite,
  step_underflow,
  chattering,
  inconsistent,
  unsteady
};

inline constexpr std::size_t status_count = 9;
inline constexpr std::array<std::string_view, status_count> status_names{
    "running",        "finished",   "stopped",      "max_steps", "non_finite",
    "step_underflow", "chattering", "inconsistent", "unsteady"};

constexpr bool enters_statistics(Status status) {
  return status == Status::finished || status == Status::stopped;
}

constexpr std::string_view name_of(Status status) { return status_names[static_cast<std::size_t>(status)]; }

}  // namespace covey
