#pragma once

// The doses of one route into one compartment, as nodes of a model.

#include "covey/detail/equations/blocks.hpp"
#include "covey/detail/equations/covariates.hpp"

namespace covey::equations {

/// Where the doses of one entry of CMT go.
struct Target {
  std::string label;
  int state = 0;
  int rate_state = -1;  ///< holds the sum of the rates of its infusions, if it has any
  NodeId lag = no_node, fraction = no_node, duration = no_node, rate = no_node;
};

/// One dose, by the numbers of its row.
struct DoseNodes {
  NodeId lag;
  NodeId amount;  ///< that arrives
  NodeId rate, duration;
  NodeId is_valid;
};

class DoseStream {
 public:
  using Columns = std::map<NodeId, const DataTable::Column*>;

  /// `columns` are the parameters that the records give.
  DoseStream(const Records& records, const Draft& draft, Target target, int compartment,
             RecordRow::Route route, const Columns& columns);

  bool has(const RecordRow& row) const {
    return row.is_dose && row.compartment == compartment_ && row.route == route_;
  }
  bool is_bolus() const { return route_ == RecordRow::Route::bolus; }
  const Target& target() const { return target_; }
  /// For the names of its events.
  std::string name() const;

  /// How many numbers of a row it reads.
  std::size_t width() const { return inputs_.size(); }
  /// Adds those numbers. Throws InputError if one is missing.
  void append_row(std::size_t row, Block& block) const;
  /// The dose whose numbers lie in a block's row, from this column on.
  DoseNodes dose_in(const BlockNodes& block, NodeId row, std::size_t block_width, std::size_t column) const;

  /// Adds an event in which a dose starts or ends, if it `takes_effect`.
  void add_event(const std::string& title, NodeId position, NodeId time, const DoseNodes& dose, bool ends,
                 NodeId takes_effect) const;
  /// Adds the events of all its doses, but for the repeats that lead to a steady state.
  void add_events(NodeId key) const;

 private:
  void add_firings(NodeId key, bool ends) const;
  void add_track(const std::string& title, NodeId key, const std::map<double, Block>& blocks, bool ends,
                 bool checks_order) const;

  const Records& records_;
  const Draft& draft_;
  Target target_;
  int compartment_;
  RecordRow::Route route_;
  /// These stand for a row's amount, for its rate unless the route has none, and for each of `columns_`.
  NodeIds inputs_;
  std::vector<const DataTable::Column*> columns_;
  DoseNodes dose_{};  ///< in terms of those
};

}  // namespace covey::equations
