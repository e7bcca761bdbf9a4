#pragma once

#include <cstdint>

#include "covey/detail/models/stops.hpp"

namespace covey {

/// An event of a model in C++. docs/guide/events.md has an example.
struct Event {
  Stop condition;
  bool is_scheduled = false;
  int kept = 0;
  std::int64_t last_firing = 0;

  /// The results hold the time and the states before each of the last so many firings.
  constexpr Event keep(int firings) const { return {condition, is_scheduled, firings, last_firing}; }
  /// The sample ends as `stopped` at this firing.
  constexpr Event stop_after(std::int64_t firing) const { return {condition, is_scheduled, kept, firing}; }
};

/// Fires at the times that the model's `event_time` gives.
constexpr Event scheduled(std::string_view name) { return {{name, Trigger::crossing}, true}; }

/// Fires at a `crossing`, whose value follows those of the stops in the model's `conditions`.
constexpr Event event(const Stop& crossing) { return {crossing}; }

template <std::same_as<Event>... Each>
constexpr std::array<Event, sizeof...(Each)> events(const Each&... each) {
  return {each...};
}

}  // namespace covey
