#include "covey/detail/passes/shared_rates.hpp"

#include <map>

#include "covey/detail/passes/rewriting.hpp"
#include "covey/detail/passes/traced.hpp"

namespace covey::passes {
namespace {

/// The product in a multiplication or an FMA, with its sign apart and its factors in the order of their
/// nodes.
struct SignedProduct {
  std::pair<NodeId, NodeId> factors;
  bool is_negative = false;
};

SignedProduct product_in(Graph& graph, NodeId id) {
  SignedProduct product;
  const auto unsigned_factor = [&](NodeId factor) {
    const Node node = graph[factor];
    if (!node.is("negative") && !(node.is_constant() && node.value < 0)) return factor;
    product.is_negative = !product.is_negative;
    return node.is_constant() ? graph.constant(-node.value) : node.operand_slots[0];
  };
  const NodeId first = unsigned_factor(graph[id].operand_slots[0]);
  const NodeId second = unsigned_factor(graph[id].operand_slots[1]);
  product.factors = std::minmax(first, second);
  return product;
}

}  // namespace

void share_rates(Graph& graph, equations::ModelFunctions& model) {
  std::map<std::pair<NodeId, NodeId>, int> uses;
  for (const NodeId id : needed_for(graph, model.derivatives, Reach::moving_nodes)) {
    if (graph[id].moves && graph[id].is_any_of({"*", "fma"})) ++uses[product_in(graph, id).factors];
  }
  rewrite_functions(graph, model, Reach::moving_nodes, [&](NodeId old, NodeId copy) {
    if (!graph[old].is_any_of({"*", "fma"}) || uses[product_in(graph, old).factors] < 2) return copy;
    const auto [factors, is_negative] = product_in(graph, copy);
    const NodeId rate = graph.plain("*", factors.first, factors.second);
    if (graph[old].is("*")) return is_negative ? graph.plain("negative", rate) : rate;
    return graph.plain(is_negative ? "-" : "+", graph[copy].operand_slots[2], rate);
  });
}

}  // namespace covey::passes
