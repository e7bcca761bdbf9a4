#pragma once

// The rows of `covey compare flame`.

#include "compare/sweep.hpp"
#include "flame/report.hpp"

namespace covey::flame {

/// A variant and a policy, at one point of the sweeps.
struct Row {
  app::SweepPoint point;
  Benchmark benchmark;
  std::string refusal = {};  ///< why it could not launch; its benchmark then has only the problem

  std::string description() const;
};

class Comparison {
 public:
  /// Prints the table's header.
  explicit Comparison(const std::vector<app::Sweep>& sweeps);

  /// Collective. Runs a row and prints it.
  void run(const app::SweepPoint& point, const Problem& problem, int repeats);

  /// Why the comparison does not count; empty if it does. Throws InputError if no row could launch.
  std::string fault() const;
  Json json(const app::Machine& machine) const;
  /// Names the row with the highest figure of merit.
  void print_verdict() const;

 private:
  std::optional<double> speedup_over_plain(const Row& row) const;
  const Row& best() const;
  void print_row(const Row& row) const;

  app::SweepColumns columns_;
  std::vector<Row> rows_;
};

}  // namespace covey::flame
