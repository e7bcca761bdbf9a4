#pragma once

// `compare --sweep KEY=a,b,c`.

#include "covey/detail/deck/deck.hpp"

namespace covey::app {

struct Sweep {
  std::string key;
  Names values;

  /// Commas within brackets, braces or quotes belong to a value. Throws InputError.
  static Sweep parse(const std::string& text);

  /// Whether it can change only the speed, and no bit of a result.
  bool keeps_results() const { return key.starts_with("loop."); }
};

/// One value of each sweep, in their order.
using SweepPoint = std::vector<Override>;

/// Every combination, with the last sweep's values changing fastest. No sweep gives one empty point.
std::vector<SweepPoint> points_of(const std::vector<Sweep>& sweeps);

}  // namespace covey::app
