#pragma once

// docs/benchmark/flame.md lists the checks.

#include <cmath>

#include "flame/survey.hpp"

namespace covey::flame {

/// One figure of the reference flame.
struct ReferenceValue {
  std::string name;
  double expected, found;

  double error() const { return std::abs(found / expected - 1); }
};

struct Reference {
  static constexpr Pair cells{32, 32};
  static constexpr int steps = 30;
  static constexpr double tolerance = 1e-4;

  std::vector<ReferenceValue> values;
};

/// Runs the small flame whose values are known on this rank alone, with the problem's tolerances and loop.
Reference run_reference(Problem problem);

inline constexpr double most_element_drift = 1e-9;

/// Why a run does not count; empty if it does.
std::string first_failure(const Survey& survey, std::int64_t failed_cells, const Reference& reference);

}  // namespace covey::flame
