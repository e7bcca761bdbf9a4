#pragma once

#include <map>

#include "output/json_report.hpp"

namespace covey::app {

/// The repetitions of one row, in nanoseconds.
struct Repetitions {
  std::vector<double> sorted;

  double quantile(double share) const;
  double median() const { return quantile(0.5); }
};

/// A file of Google Benchmark's JSON.
struct BenchmarkRows {
  static bool is_one(const Json& saved) { return saved.contains("benchmarks"); }

  /// Throws nlohmann's exceptions, or std::invalid_argument. Rows that failed their check are left out.
  BenchmarkRows(std::string file_name, const Json& saved);

  std::string name;
  std::string machine;
  /// By the parts of their names.
  std::map<Names, Repetitions> rows;
};

}  // namespace covey::app
