#include "covey/detail/passes/reverse_mode.hpp"

#include <algorithm>
#include <ranges>

#include "covey/detail/passes/steepness.hpp"

namespace covey::passes {
namespace {

class Weights {
 public:
  Weights(Graph& graph, const NodeIds& order, const NodeIds& inputs)
      : graph_(graph), weights_(graph.size()), is_active_(graph.size()), is_gated_(graph.size()) {
    for (const NodeId id : inputs) is_active_[id] = true;
    for (const NodeId id : order) {
      if (std::ranges::any_of(graph[id].operands(), [&](NodeId operand) { return is_active_[operand]; }))
        is_active_[id] = !graph[id].is_boolean;
    }
  }

  Traced& operator[](NodeId id) { return weights_[id]; }

  /// A gate is a factor that may be zero or infinite by design: a branch that is not taken, or a root at 0.
  /// Behind one, zero times anything is zero.
  void add(NodeId id, const Traced& factor, const Traced& weight, bool is_gated) {
    if (!is_active_[id] || factor.is(0)) return;
    is_gated_[id] = is_gated_[id] || is_gated;
    Traced& sum = weights_[id];
    const Traced more = sum.is(0) ? factor * weight : fma(factor, weight, sum);
    if (!is_gated || factor.is_literal()) {
      sum = more;
    } else {
      const Traced has_no_weight = weight == 0;
      sum = select(has_no_weight || factor == 0, sum, more);
    }
  }

  void hand_on(NodeId id) {
    const Node node = graph_[id];
    const Traced weight = weights_[id];
    if (node.operation == nullptr || weight.is(0)) return;
    if (is_branch(node)) {
      const auto [where, yes, no] = branches_of(graph_, node);
      add(yes, 1, select(where, weight, 0), true);
      return add(no, 1, select(where, 0, weight), true);
    }
    for (int k = node.operation->arity(); k-- > 0;) {
      const NodeId operand = node.operands()[k];
      if (!is_active_[operand]) continue;
      const bool is_gate = !is_arithmetic(node) && !has_bounded_steepness(node);
      add(operand, factor_of(id, k), weight, is_gated_[id] || is_gate);
    }
  }

 private:
  static bool is_arithmetic(const Node& node) {
    constexpr std::string_view names[]{"+", "-", "*", "/", "fma", "negative"};
    return std::ranges::count(names, node.operation->name) > 0;
  }

  Traced factor_of(NodeId id, int operand) const {
    const Node node = graph_[id];
    if (!is_arithmetic(node)) return steepness_of(graph_, id, operand);
    if (node.is("negative") || (node.is("-") && operand == 1)) return -1;
    if (node.is("+") || node.is("-") || operand == 2) return 1;
    if (!node.is("/")) return {graph_, node.operands()[1 - operand]};
    const Traced inverse = 1 / Traced(graph_, node.operands()[1]);
    return operand == 0 ? inverse : -Traced(graph_, id) * inverse;
  }

  Graph& graph_;
  Row weights_;
  std::vector<bool> is_active_, is_gated_;
};

}  // namespace

Row pull_back(Graph& graph, const NodeIds& results, const Row& weights, const NodeIds& inputs,
              const Row& sums, Reach reach) {
  NodeIds order = needed_for(graph, results, reach);
  if (reach == Reach::moving_nodes) std::erase_if(order, [&](NodeId id) { return !graph[id].moves; });
  Weights of(graph, order, inputs);
  for (std::size_t k = 0; k < inputs.size(); ++k) of[inputs[k]] = sums[k];
  for (std::size_t k = 0; k < results.size(); ++k) of.add(results[k], 1, weights[k], false);
  for (const NodeId id : std::views::reverse(order)) of.hand_on(id);
  Row gradient;
  for (const NodeId id : inputs) gradient.push_back(of[id]);
  return gradient;
}

}  // namespace covey::passes
