#include "covey/detail/passes/traced.hpp"

#include <algorithm>

namespace covey::passes {

Traced::Traced(Graph& graph, NodeId id) {
  if (graph[id].is_constant()) {
    literal_ = graph[id].value;
  } else {
    graph_ = &graph;
    id_ = id;
  }
}

Traced Traced::apply(const equations::Operation& operation, const Traced& a, const Traced& b,
                     const Traced& c) {
  const std::array operands{&a, &b, &c};
  const auto* in_graph = std::ranges::find(operands, false, &Traced::is_literal);
  if (in_graph == operands.end()) return operation.value(a.literal_, b.literal_, c.literal_);
  Graph& graph = *(*in_graph)->graph_;
  std::array<NodeId, 3> ids{};
  for (int k = 0; k < operation.arity(); ++k) ids.at(k) = operands.at(k)->in(graph);
  return {graph, graph.exact(operation, ids)};
}

Traced operator-(const Traced& a) {
  if (!a.is_literal() && (*a.graph_)[a.id_].is("negative"))
    return {*a.graph_, (*a.graph_)[a.id_].operands()[0]};
  return Traced::apply("negative", a);
}

Traced operator*(const Traced& a, const Traced& b) {
  if (a.is(1) || a.is(-1)) return a.is(1) ? b : -b;
  if (b.is(1) || b.is(-1)) return b.is(1) ? a : -a;
  return Traced::apply("*", a, b);
}

Traced fma(const Traced& a, const Traced& b, const Traced& c) {
  if (a.is(1) || a.is(-1)) return a.is(1) ? c + b : c - b;
  if (b.is(1) || b.is(-1)) return b.is(1) ? c + a : c - a;
  return Traced::apply("fma", a, b, c);
}

Row traced(Graph& graph, const NodeIds& ids) {
  Row values;
  values.reserve(ids.size());
  for (const NodeId id : ids) values.emplace_back(graph, id);
  return values;
}

NodeIds nodes_of(Graph& graph, const Row& values) {
  NodeIds ids;
  ids.reserve(values.size());
  for (const Traced& value : values) ids.push_back(value.in(graph));
  return ids;
}

NodeIds inputs_of(Graph& graph, Node::Kind kind, int count) {
  NodeIds ids(count);
  for (int k = 0; k < count; ++k) ids[k] = graph.input(kind, k);
  return ids;
}

Subgraph::Subgraph(Graph& graph, NodeIds inputs, NodeIds results)
    : graph_(graph),
      inputs_(std::move(inputs)),
      results_(std::move(results)),
      order_(needed_for(graph, results_, Reach::moving_nodes)) {}

Row Subgraph::operator()(const Row& arguments) const {
  NodeIds image(graph_.size());
  for (const NodeId id : order_) image[id] = id;
  for (std::size_t k = 0; k < inputs_.size(); ++k) image[inputs_[k]] = arguments[k].in(graph_);
  for (const NodeId id : order_) {
    const Node node = graph_[id];
    if (node.operation == nullptr || !node.moves) continue;
    const auto [a, b, c] = node.operand_slots;
    image[id] = graph_.exact(*node.operation, {image[a], image[b], image[c]});
  }
  Row values;
  for (const NodeId id : results_) values.emplace_back(graph_, image[id]);
  return values;
}

}  // namespace covey::passes
