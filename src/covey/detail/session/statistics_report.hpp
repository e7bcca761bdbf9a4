#pragma once

#include <functional>

#include "covey/detail/deck/run_spec.hpp"
#include "covey/detail/io/json.hpp"

namespace covey {

/// Takes a text piece by piece.
using TextSink = std::function<void(std::string_view)>;

/// The `statistics` of a report. A column's entry is many times larger than the values of a few samples, so
/// each is worked out when it is wanted, and not kept. It refers to the summary.
class StatisticsReport {
 public:
  StatisticsReport(const RunSpec& spec, const Summary& summary);
  /// This one has the default quantiles and bins.
  StatisticsReport(Names columns, const Summary& summary);

  /// Throws InputError if there is no such column.
  Json column(const std::string& name) const;
  /// Every column at once.
  Json json() const;
  /// Writes `report` as json_text does, with a line for each column in its empty field `statistics`.
  void write_within(const Json& report, const TextSink& sink) const;

  /// One, if a quantile may be further off than is promised.
  Names warnings() const;

 private:
  Json entry(std::size_t position) const;

  Names names_;
  const Summary& summary_;
  std::vector<double> shares_;
  int bins_;
  mutable std::vector<std::size_t> by_name_;  ///< the positions, sorted at the first search
};

}  // namespace covey
