#pragma once

#include "covey/detail/equations/blocks.hpp"

namespace covey::equations {

/// Why the table cannot be used, with the row if one is at fault; empty if it can.
std::string objection_to_table(const TableText& table);

/// A table among a graph's numbers. They open with the bounds of its pieces, so entries 0 and 1 of a row are
/// the bounds of that piece.
class GraphTable {
 public:
  /// `key` is the parameter of a table that differs by sample. A sample without rows gets NaN.
  GraphTable(Graph& graph, const TableText& table, NodeId key = no_node);

  NodeId value_at(Graph& graph, NodeId x) const;
  /// Whether a node reads the x of a row, which only a table that interpolates does.
  static bool is_knot(const Graph& graph, NodeId id);

 private:
  int degree_;
  BlockNodes block_;
};

}  // namespace covey::equations
