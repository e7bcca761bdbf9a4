#include "covey/detail/equations/tables.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/equations/tokens.hpp"

namespace covey::equations {
namespace {

Block block_of(const std::vector<double>& x, const std::vector<double>& y, Interpolation kind) {
  Block numbers{static_cast<double>(x.size()), -HUGE_VAL};
  numbers.insert(numbers.end(), x.begin(), x.end());
  numbers.push_back(HUGE_VAL);
  for (int power = -1; power <= degree_of(kind); ++power) {
    for (std::size_t passed = 0; passed <= x.size(); ++passed) {
      const interpolation::Piece piece = interpolation::piece(x, y, kind, passed);
      numbers.push_back(power < 0 ? piece.origin : piece.coefficients[power]);
    }
  }
  return numbers;
}

/// A shared table is among the numbers that folding reads, so that an index may call it.
BlockNodes add_table(Graph& graph, const TableText& table, NodeId key) {
  if (key == no_node) {
    const Block block = block_of(table.x, table.y, table.interpolation);
    return {graph.constant(graph.add_numbers(std::span(block).subspan(1))), graph.constant(block[0])};
  }
  std::map<double, Block> blocks;
  for (const auto& [own_key, rows] : rows_by_key(table.by, table.x.size())) {
    std::vector<double> x;
    std::vector<double> y;
    for (const std::size_t row : rows) {
      x.push_back(table.x[row]);
      y.push_back(table.y[row]);
    }
    blocks[own_key] = block_of(x, y, table.interpolation);
  }
  return add_blocks(graph, key, blocks, block_of({0}, {NAN}, table.interpolation));
}

/// The coefficients of each power lie one more than its rows apart. The power -1 stands for the rows' x,
/// which are so far beyond that.
constexpr double knots_beyond_rows = 2;

NodeId offset_of(Graph& graph, int power, NodeId rows) {
  if (power < 0) return graph.plain("+", rows, graph.constant(knots_beyond_rows));
  return graph.plain("fma", rows, graph.constant(power + 2), graph.constant(power + 3));
}

std::string objection_to_rows(const TableText& table, const std::vector<std::size_t>& rows) {
  const auto& [name, x, y, interpolation, by] = table;
  if (rows.size() > limits::table_rows)
    return fmt::format("a table has 1 to {} rows, not {}", limits::table_rows, rows.size());
  for (double before = -HUGE_VAL; const std::size_t row : rows) {
    if (!std::isfinite(x[row]) || !std::isfinite(y[row]))
      return fmt::format("row {} has x = {} and y = {}, and both must be finite", row + 1, x[row], y[row]);
    if (x[row] == before)
      return fmt::format(R"(row {} repeats x = {}; for a jump, use interpolation = "previous")", row + 1,
                         x[row]);
    if (x[row] < before)
      return fmt::format("row {} has x = {} after {}, and x must rise", row + 1, x[row], before);
    before = x[row];
  }
  return "";
}

}  // namespace

std::string objection_to_table(const TableText& table) {
  const auto& [name, x, y, interpolation, by] = table;
  if (!is_name(name))
    return fmt::format("the equations cannot call it, since {} is no name", in_quotes(name));
  if (is_reserved_function(name))
    return in_quotes(name) + " is a function of covey's own; choose another name";
  if (x.size() != y.size()) return fmt::format("x has {} rows, and y has {}", x.size(), y.size());
  if (x.empty()) return fmt::format("a table has 1 to {} rows, not 0", limits::table_rows);
  if (std::string objection = objection_to_keys(by, x.size()); !objection.empty()) return objection;
  for (const auto& group : rows_by_key(by, x.size())) {
    if (std::string objection = objection_to_rows(table, group.second); !objection.empty()) return objection;
  }
  return "";
}

GraphTable::GraphTable(Graph& graph, const TableText& table, NodeId key)
    : degree_(degree_of(table.interpolation)), block_(add_table(graph, table, key)) {}

bool GraphTable::is_knot(const Graph& graph, NodeId id) {
  if (!graph[id].is("table entry")) return false;
  const Node& row = graph[graph[id].operand_slots[0]];
  if (!row.is("table row")) return false;
  const NodeId rows = row.operand_slots[2];
  const Node& offset = graph[graph[id].operand_slots[1]];
  return graph[rows].is_constant() ? offset.value == graph[rows].value + knots_beyond_rows
                                   : offset.is("+") && offset.operand_slots[0] == rows;
}

NodeId GraphTable::value_at(Graph& graph, NodeId x) const {
  const NodeId row = graph.plain("table row", x, block_.first, block_.rows);
  const auto entry = [&](int power) {
    return graph.plain("table entry", row, offset_of(graph, power, block_.rows));
  };
  NodeId sum = entry(degree_);
  if (degree_ == 0) return sum;
  const NodeId distance = graph.plain("-", x, entry(-1));
  for (int power = degree_ - 1; power >= 0; --power) sum = graph.plain("fma", sum, distance, entry(power));
  return sum;
}

}  // namespace covey::equations
