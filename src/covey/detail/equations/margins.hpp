#pragma once

#include "covey/detail/equations/variations.hpp"

namespace covey::equations {

/// A value that is above zero exactly where something holds, and that changes smoothly where it can.
struct Margin {
  NodeId value;
  Form form;
};

/// Whether it is <, <=, > or >=.
bool is_inequality(const Node& node);

/// By how much the greater side of an inequality is the greater.
NodeId excess_of(Graph& graph, const Node& inequality, NodeId left, NodeId right);

/// `distance`, raised above zero where it is zero and `holds_at_zero`.
NodeId raised_at_zero(Graph& graph, NodeId distance, NodeId holds_at_zero);

/// It serves any boolean. `and` takes the least of its operands' margins, and `or` the greatest.
Margin margin_of(Graph& graph, Variations& variations, NodeId boolean);

}  // namespace covey::equations
