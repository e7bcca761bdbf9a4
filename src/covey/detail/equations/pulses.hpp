#pragma once

#include "covey/detail/equations/equations.hpp"

namespace covey::equations {

/// Two times, close together, at which the right sides switch.
struct Pulse {
  double start, length;
};

/// Follows the switches that depend on the time and the parameters alone, as rk4 cannot.
class PulseFinder {
 public:
  explicit PulseFinder(const Equations& model);

  bool has_switches() const { return !modes_.empty(); }
  /// The positions of those that they depend on.
  const std::vector<int>& parameters() const { return parameters_; }

  /// The first that is shorter than `step`. It gives up after about so many `operations`.
  std::optional<Pulse> find(const std::vector<double>& parameters, double t0, double t_end, double step,
                            std::int64_t operations);

 private:
  void evaluate(const NodeIds& order);
  /// Returns whether any mode has changed.
  bool settle(double t);

  const Graph& graph_;
  const ModelFunctions& held_;
  std::vector<int> modes_, parameters_;
  NodeIds of_modes_, of_times_;  ///< in the order of evaluation
  bool has_curves_ = false;
  std::vector<double> values_;
  double time_ = 0;
};

}  // namespace covey::equations
