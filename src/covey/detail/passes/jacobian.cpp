#include "covey/detail/passes/jacobian.hpp"

#include <fmt/format.h>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/passes/forward_mode.hpp"

namespace covey::passes {
namespace {

[[noreturn]] void refuse_size() {
  throw InputError(fmt::format(
      "the Jacobian of these equations, or its factors, would have more than {} entries, which is a stiff "
      "method's limit; couple fewer states, or take an explicit method",
      count_text(limits::matrix_entries)));
}

}  // namespace

Jacobian jacobian_of(ModelGraph& model, bool uses_time, bool may_be_sparse) {
  Graph& graph = model.graph;
  const NodeIds states = model.state_inputs();
  const std::int64_t own = model.own_states;
  ForwardMode forward(graph, model.derivatives, Reach::moving_nodes, ForwardMode::Quotients::divided);
  std::vector<MatrixEntry> entries;
  Jacobian jacobian;
  for (int column = 0; column < own; ++column) {
    // A counter or a mode never moves. Without its column, no exchange of rows can round it either.
    if (Traced(graph, model.derivatives[column]).is(0)) continue;
    for (const auto& [row, value] : forward.sparse({{states[column], 1}})) {
      entries.push_back({row, column});
      jacobian.rows.push_back(value.in(graph));
    }
    if (entries.size() > limits::matrix_entries) refuse_size();
  }

  const bool may_be_dense = own * model.states() <= limits::matrix_entries;
  // Shape takes a Jacobian without entries for a dense one.
  if (entries.empty()) {
    entries.push_back({0, 0});
    jacobian.rows.push_back(graph.constant(0));
  }
  if (may_be_sparse && own >= fewest_sparse_states) {
    jacobian.pattern =
        SparsePattern::of(model.own_states, entries, may_be_dense ? own * own / 2 : limits::matrix_entries);
  }
  if (jacobian.pattern) {
    jacobian.pattern->shifted_rows -= model.algebraic;
  } else {
    if (!may_be_dense) refuse_size();
    NodeIds columns(own * model.states(), graph.constant(0));
    for (std::size_t k = 0; k < entries.size(); ++k)
      columns[entries[k].column * model.states() + entries[k].row] = jacobian.rows[k];
    jacobian.rows = std::move(columns);
  }
  if (uses_time)
    jacobian.rows = concatenated(jacobian.rows, nodes_of(graph, forward.dense({{model.time(), 1}})));
  return jacobian;
}

bool has_sparse_jacobian(const Equations& equations) {
  ModelGraph model = graph_of(equations, Scheme::rodas4, false);
  return jacobian_of(model, false, true).pattern.has_value();
}

}  // namespace covey::passes
