#include "covey/detail/equations/tables.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/equations/tokens.hpp"

namespace covey::equations {
namespace {

std::vector<double> numbers_of(const TableText& table) {
  std::vector<double> numbers{-HUGE_VAL};
  numbers.insert(numbers.end(), table.x.begin(), table.x.end());
  numbers.push_back(HUGE_VAL);
  for (int power = -1; power <= degree_of(table.interpolation); ++power) {
    for (std::size_t passed = 0; passed <= table.x.size(); ++passed) {
      const interpolation::Piece piece = interpolation::piece(table.x, table.y, table.interpolation, passed);
      numbers.push_back(power < 0 ? piece.origin : piece.coefficients[power]);
    }
  }
  return numbers;
}

/// Where the coefficients of a power lie among a table's numbers. The power -1 stands for the rows' x.
int offset_of(int power, int rows) { return 1 + (power + 2) * (rows + 1); }

}  // namespace

std::string objection_to_table(const TableText& table) {
  const auto& [name, x, y, interpolation] = table;
  if (!is_name(name))
    return fmt::format("the equations cannot call it, since {} is no name", in_quotes(name));
  if (is_reserved_function(name))
    return in_quotes(name) + " is a function of covey's own; choose another name";
  if (x.size() != y.size()) return fmt::format("x has {} rows, and y has {}", x.size(), y.size());
  if (x.empty() || x.size() > limits::table_rows)
    return fmt::format("a table has 1 to {} rows, not {}", limits::table_rows, x.size());
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (!std::isfinite(x[row]) || !std::isfinite(y[row]))
      return fmt::format("row {} has x = {} and y = {}, and both must be finite", row + 1, x[row], y[row]);
    if (row == 0 || x[row] > x[row - 1]) continue;
    return x[row] == x[row - 1]
               ? fmt::format(R"(row {} repeats x = {}; for a jump, use interpolation = "previous")", row + 1,
                             x[row])
               : fmt::format("row {} has x = {} after {}, and x must rise", row + 1, x[row], x[row - 1]);
  }
  return "";
}

GraphTable::GraphTable(Graph& graph, const TableText& table)
    : rows_(static_cast<int>(table.x.size())),
      degree_(degree_of(table.interpolation)),
      first_(graph.add_numbers(numbers_of(table))) {}

bool GraphTable::is_knot(const Graph& graph, NodeId id) {
  if (!graph[id].is("table entry")) return false;
  const Node& row = graph[graph[id].operand_slots[0]];
  return row.is("table row") && graph[graph[id].operand_slots[1]].value ==
                                    offset_of(-1, static_cast<int>(graph[row.operand_slots[2]].value));
}

NodeId GraphTable::value_at(Graph& graph, NodeId x) const {
  const NodeId first = graph.constant(first_);
  const NodeId row = graph.plain("table row", x, first, graph.constant(rows_));
  const auto entry = [&](int power) {
    return graph.plain("table entry", row, graph.constant(offset_of(power, rows_)));
  };
  NodeId sum = entry(degree_);
  if (degree_ == 0) return sum;
  const NodeId distance = graph.plain("-", x, entry(-1));
  for (int power = degree_ - 1; power >= 0; --power) sum = graph.plain("fma", sum, distance, entry(power));
  return sum;
}

}  // namespace covey::equations
