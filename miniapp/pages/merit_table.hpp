#pragma once

// The two figures of merit, as a card or a report saved them.

#include "covey/detail/io/json.hpp"
#include "pages/page.hpp"

namespace covey::app {

struct Merit {
  bool is_flame;
  std::int64_t samples;
  double figure;
  double seconds;
  std::vector<double> raw_seconds;
  Names broken_rules;
  std::optional<double> joules_per_sample;

  Measured measured() const { return Measured::rate(figure, seconds, raw_seconds); }
  /// The benchmark and its size, as in "Flame, 16,384 cells". Only figures of one name compare.
  std::string name() const;
  std::string unit() const { return is_flame ? "cell-steps a second" : "sample-steps a second"; }
  /// The figure, the time, the energy and the verdict of the run rules, for `merit_columns`.
  Names cells() const;
};

inline const Names merit_columns{"figure of merit", "time", "joules a sample or cell", "run rules"};

/// A comparison has that of its fastest row, and a file from before the run rules has none.
std::vector<Merit> merits_in(const Json& saved);

/// The figures, and what they measure.
void add_merits(const std::vector<Merit>& merits, Page& page);

}  // namespace covey::app
