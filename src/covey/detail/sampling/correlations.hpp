#pragma once

#include <map>
#include <set>

#include "covey/detail/sampling/values.hpp"

namespace covey {

/// Between the normal scores of two random values.
struct Correlation {
  std::string first, second;
  double rho;
};

/// Checks the correlations of a run, one after another.
class CorrelationCheck {
 public:
  explicit CorrelationCheck(const Values& values) : values_(values) {}

  /// Why this one cannot follow the earlier ones; empty if it can.
  std::string objection_to(const Correlation& correlation);

 private:
  const Values& values_;
  std::set<std::pair<std::string, std::string>> pairs_;
};

/// The score of each correlated value, as a weighted sum of independent scores.
struct ScoreWeights {
  struct Term {
    std::size_t value;  ///< its position among the names
    double weight;
  };

  std::vector<std::vector<Term>> terms;  ///< for each name, in rising order; none if it is not correlated
  std::string objection = {};            ///< why there are no such weights
};

ScoreWeights score_weights(const Names& names, std::span<const Correlation> correlations);

}  // namespace covey
