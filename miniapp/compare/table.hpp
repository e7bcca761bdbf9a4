#pragma once

#include "compare/contender.hpp"

namespace covey::app {

/// The table of a comparison on the console.
class ComparisonTable {
 public:
  /// Prints the header.
  explicit ComparisonTable(const std::vector<Sweep>& sweeps);

  /// Prints the rows that have not been printed, before the `end`th.
  void catch_up(const Contenders& all, std::size_t end);
  void print_row(const Contenders& all, const Contender& one) const;

 private:
  SweepColumns columns_;
  std::size_t printed_ = 0;
};

}  // namespace covey::app
