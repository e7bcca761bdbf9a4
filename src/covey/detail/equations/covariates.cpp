#include "covey/detail/equations/covariates.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "covey/detail/base/error.hpp"
#include "covey/detail/equations/tables.hpp"

namespace covey::equations {
namespace {

/// The nodes that a run reads beside the doses.
std::set<NodeId> nodes_of_run(const Draft& draft) {
  NodeIds results = draft.starts;
  results.push_back(draft.model.reductions_from);
  for (const NodeIds* group : {&draft.model.derivatives, &draft.model.conditions, &draft.model.helpers})
    results.insert(results.end(), group->begin(), group->end());
  for (const NoiseTerm& term : draft.model.noise) results.push_back(term.factor);
  for (const EventNodes& event : draft.model.events) {
    results.insert(results.end(), event.after.begin(), event.after.end());
    results.push_back(event.time);
  }
  std::erase(results, no_node);
  const NodeIds needed = needed_for(draft.graph, results, Reach::all_nodes);
  return {needed.begin(), needed.end()};
}

/// A value over the clock, with rows only where it changes. It changes between two things, so that a row is
/// saved with its own value however its time rounds.
TableText table_over_time(const Records& records, const std::vector<double>& values, Carry carry) {
  TableText table{
      "", {}, {}, carry == Carry::linear ? Interpolation::linear : Interpolation::previous, {"subject"}};
  for (const Course& course : records.courses) {
    for (std::size_t row = course.first_row; row < course.end_row; ++row) {
      const bool is_first = row == course.first_row;
      const bool ends_a_level =
          carry == Carry::linear && row + 1 < course.end_row && values[row + 1] != values[row];
      if (!is_first && values[row] == values[row - 1] && !ends_a_level) continue;
      const double half = course.gap / 2;
      table.x.push_back(carry == Carry::next && !is_first ? records.clock[row - 1] + half
                                                          : records.clock[row] - half);
      table.y.push_back(values[row]);
      table.by.keys.push_back(course.key);
    }
  }
  return table;
}

/// A column that only doses read may be empty in a whole subject, which then never reads it.
std::vector<double> first_values(const Records& records, const DataTable::Column& column) {
  std::vector<double> values;
  values.reserve(records.courses.size());
  for (const Course& course : records.courses) {
    const auto own = std::span(column.numbers).subspan(course.first_row, course.end_row - course.first_row);
    const auto first = std::ranges::find_if(own, [](double value) { return std::isfinite(value); });
    values.push_back(first != own.end() ? *first : 0);
  }
  return values;
}

Carry carry_of(const RecordsText& text, const DataTable::Column& column) {
  for (const auto& [title, carry] : text.covariates) {
    if (text.records->table.find(title) == &column) return carry;
  }
  return Carry::previous;
}

}  // namespace

std::map<NodeId, const DataTable::Column*> columns_of_parameters(const Records& records, const Draft& draft,
                                                                 NodeId key) {
  std::map<NodeId, const DataTable::Column*> columns;
  const Names& names = draft.layout.parameters;
  for (int k = 0; k < std::ssize(names); ++k) {
    const NodeId node = draft.graph.input(Node::Kind::parameter, k);
    const DataTable::Column* column = records.table.find(names[k]);
    if (node == key || column == nullptr || records.is_standard(*column)) continue;
    // Another letter case serves only if no name has the title's own.
    if (column->title == names[k] || !contains(names, column->title)) columns[node] = column;
  }
  return columns;
}

double needed_cell(const Records& records, const DataTable::Column& column, std::size_t row) {
  const double value = records.table.number(column, row);
  if (std::isfinite(value)) return value;
  records.table.fail(row, fmt::format("{} is {}, and the model needs its value in this row",
                                      printable(column.title), std::isnan(value) ? "empty" : "infinite"));
}

SubjectValues add_covariates(const RecordsText& text, const Draft& draft, NodeId key, NodeId clock,
                             const std::map<NodeId, const DataTable::Column*>& columns) {
  const Records& records = *text.records;
  Graph& graph = draft.graph;
  const std::set<NodeId> is_read = nodes_of_run(draft);
  SubjectValues values;
  std::map<NodeId, NodeId> over_time;
  for (const auto& [node, column] : columns) {
    values[draft.layout.parameters[graph[node].index]] = first_values(records, *column);
    if (!is_read.contains(node)) continue;
    for (std::size_t row = 0; row < records.rows.size(); ++row) needed_cell(records, *column, row);
    const TableText table = table_over_time(records, column->numbers, carry_of(text, *column));
    if (table.x.size() > records.courses.size())
      over_time[node] = GraphTable(graph, table, key).value_at(graph, clock);
  }
  if (const NodeId time = graph.input(Node::Kind::time); !records.lead.empty() && is_read.contains(time)) {
    const GraphTable lead(graph, table_over_time(records, records.lead, Carry::previous), key);
    over_time[time] = graph.plain("-", time, lead.value_at(graph, clock));
  }
  draft.substitute(over_time, false);
  return values;
}

}  // namespace covey::equations
