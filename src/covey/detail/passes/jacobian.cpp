#include "covey/detail/passes/jacobian.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/passes/forward_mode.hpp"
#include "covey/detail/passes/hubs.hpp"

namespace covey::passes {
namespace {

[[noreturn]] void refuse_size() {
  throw InputError(fmt::format(
      "the Jacobian of these equations, or its factors, would have more than {} entries, which is a stiff "
      "method's limit; couple fewer states, or take an explicit method",
      count_text(limits::matrix_entries)));
}

/// The entries that are not always zero, numbered and ordered as SparsePattern has them.
struct Entries {
  std::vector<MatrixEntry> places;
  NodeIds values;
};

Entries entries_of(ModelGraph& model, const NodeIds& hubs) {
  Graph& graph = model.graph;
  const int n = model.states();
  ForwardMode forward(graph, concatenated(model.derivatives, hubs), Reach::moving_nodes,
                      ForwardMode::Quotients::divided);
  forward.stop_at(hubs);
  std::vector<std::pair<MatrixEntry, NodeId>> found;
  const auto add_column = [&](int column, NodeId unknown) {
    for (const auto& [row, value] : forward.sparse({{unknown, 1}})) {
      if (row < n || row != column) found.push_back({{row, column}, value.in(graph)});
    }
    if (found.size() > limits::matrix_entries) refuse_size();
  };
  const NodeIds states = model.state_inputs();
  for (int column = 0; column < model.own_states; ++column) {
    // A counter or a mode never moves. Without its column, no exchange of rows can round it either.
    if (!Traced(graph, model.derivatives[column]).is(0)) add_column(column, states[column]);
  }
  for (int k = 0; k < std::ssize(hubs); ++k) add_column(n + k, hubs[k]);
  // Shape takes a Jacobian without entries for a dense one.
  if (found.empty()) found.push_back({{0, 0}, graph.constant(0)});
  std::ranges::stable_sort(
      found, {}, [&](const auto& entry) { return entry.first.row < n ? INT32_MAX : entry.first.row; });
  Entries entries;
  for (const auto& [place, value] : found) {
    entries.places.push_back(place);
    entries.values.push_back(value);
  }
  return entries;
}

/// The model's own states and hubs are the unknowns of the factors.
std::optional<SparsePattern> pattern_of(const ModelGraph& model, const std::vector<MatrixEntry>& places,
                                        int own_hubs, std::int64_t most_entries) {
  const int own = model.own_states;
  const int size = own + own_hubs;
  const auto unknown = [&](int k) {
    return k < own ? k : k < model.states() ? size : k - model.states() + own;
  };
  std::vector<MatrixEntry> of_unknowns;
  of_unknowns.reserve(places.size());
  for (const auto& [row, column] : places) of_unknowns.push_back({unknown(row), unknown(column)});
  std::optional<SparsePattern> pattern = SparsePattern::of(size, std::move(of_unknowns), most_entries);
  if (!pattern) return std::nullopt;
  pattern->jacobian = places;
  pattern->states = own;
  pattern->shifted_rows = own - model.algebraic;
  return pattern;
}

NodeIds dense_columns(ModelGraph& model, const Entries& entries) {
  const auto n = static_cast<std::size_t>(model.states());
  NodeIds columns(model.own_states * n, model.graph.constant(0));
  for (std::size_t k = 0; k < entries.places.size(); ++k)
    columns[entries.places[k].column * n + entries.places[k].row] = entries.values[k];
  return columns;
}

}  // namespace

Jacobian jacobian_of(ModelGraph& model, bool uses_time, bool may_be_sparse) {
  const std::int64_t own = model.own_states;
  const bool may_be_dense = own * model.states() <= limits::matrix_entries;
  const bool tries_sparse = may_be_sparse && own >= fewest_sparse_states;
  const Hubs hubs = tries_sparse ? hubs_of(model) : Hubs{};
  Entries entries = entries_of(model, hubs.nodes);
  Jacobian jacobian;
  if (tries_sparse) {
    const bool has_choice = may_be_dense && hubs.own == 0;
    jacobian.pattern =
        pattern_of(model, entries.places, hubs.own, has_choice ? own * own / 2 : limits::matrix_entries);
  }
  if (jacobian.pattern) {
    jacobian.rows = std::move(entries.values);
    jacobian.hubs = static_cast<int>(hubs.nodes.size());
  } else {
    if (!may_be_dense) refuse_size();
    jacobian.rows = dense_columns(model, hubs.nodes.empty() ? entries : entries_of(model, {}));
  }
  if (!uses_time) return jacobian;
  ForwardMode by_time(model.graph, model.derivatives, Reach::moving_nodes, ForwardMode::Quotients::divided);
  jacobian.rows = concatenated(jacobian.rows, nodes_of(model.graph, by_time.dense({{model.time(), 1}})));
  return jacobian;
}

bool has_sparse_jacobian(const Equations& equations) {
  ModelGraph model = graph_of(equations, Scheme::rodas4, false);
  return jacobian_of(model, false, true).pattern.has_value();
}

}  // namespace covey::passes
