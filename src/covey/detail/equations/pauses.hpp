#pragma once

#include "covey/detail/equations/doses.hpp"

namespace covey::equations {

/// The resets and steady-state doses of the records, as nodes of a model. kernels/stepwise/settling.hpp
/// carries them out.
class Pauses {
 public:
  Pauses(const Records& records, const Draft& draft, const std::vector<DoseStream>& streams, NodeId key);

  /// The time at which covariates are read. It stands still on the way to a steady-state dose.
  NodeId clock() const;
  /// Adds the events that repeat such a dose, which must be the model's last.
  PauseNodes add_cycles() const;

 private:
  NodeId entry(NodeId row, std::size_t column) const {
    return block_.entry(draft_.graph, row, width_, column);
  }
  void add_cycle_event(const DoseStream& stream, const DoseNodes& dose, NodeId is_its_turn, bool ends) const;

  const Records& records_;
  const Draft& draft_;
  const std::vector<DoseStream>& streams_;
  std::size_t width_ = 0;
  BlockNodes block_{};
  NodeId next_ = no_node;    ///< the row of the pause that is ahead or under way
  NodeId latest_ = no_node;  ///< that of the one that is under way or last behind; -1 before the first
};

}  // namespace covey::equations
