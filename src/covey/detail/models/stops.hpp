#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string_view>

#include "covey/detail/autodiff/dual.hpp"
#include "covey/detail/autodiff/taped.hpp"
#include "covey/detail/models/recorded.hpp"
#include "covey/detail/models/trigger.hpp"

namespace covey {

/// Along the direction of integration.
enum class Direction : std::uint8_t { either, rising, falling };

struct Stop {
  std::string_view name;
  Trigger trigger;
  Form form = Form::any;

  /// Promises that the value has this form, which makes the search for its roots cheaper.
  constexpr Stop of_form(Form known) const { return {name, trigger, known}; }
};

/// Stops where the value passes zero, at the located time. A zero at t0 does not count.
constexpr Stop crossing(std::string_view name, Direction direction = Direction::either) {
  if (direction == Direction::either) return {name, Trigger::crossing};
  return {name, direction == Direction::rising ? Trigger::rising : Trigger::falling};
}

/// Stops at the first time, from t0 on, at which the value is above zero.
constexpr Stop when(std::string_view name) { return {name, Trigger::when}; }

template <std::same_as<Stop>... Each>
constexpr std::array<Stop, sizeof...(Each)> stops(const Each&... each) {
  return {each...};
}

/// A comparison as the value of a `when`: `covey::holds<T>(y[0] <= T(1))`. It gives no hint of a root that is
/// near, so prefer a difference such as `T(1) - y[0]`.
template <class T, class Mask>
KOKKOS_FORCEINLINE_FUNCTION T holds(const Mask& comparison) {
  return covey::select(comparison, T(1), T(0));
}

}  // namespace covey
