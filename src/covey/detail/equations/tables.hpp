#pragma once

#include "covey/detail/equations/graph.hpp"
#include "covey/detail/equations/texts.hpp"

namespace covey::equations {

/// Why the table cannot be used, with the row if one is at fault; empty if it can.
std::string objection_to_table(const TableText& table);

/// A table among a graph's numbers. They open with the bounds of its pieces, so entries 0 and 1 of a row are
/// the bounds of that piece.
class GraphTable {
 public:
  GraphTable(Graph& graph, const TableText& table);

  NodeId value_at(Graph& graph, NodeId x) const;
  /// Whether a node reads the x of a row, which only a table that interpolates does.
  static bool is_knot(const Graph& graph, NodeId id);

 private:
  int rows_;
  int degree_;
  int first_;
};

}  // namespace covey::equations
