#include "covey/detail/passes/steepness.hpp"

#include <algorithm>
#include <map>

#include "covey/detail/autodiff/rules.hpp"

namespace covey::passes {

Traced steepness_of(Graph& graph, NodeId call, int argument) {
  using T = Traced;
  using Rule = T (*)(const T&, const T&);
#define COVEY_RULE(name, steepness) \
  {#name, []([[maybe_unused]] const T& x, [[maybe_unused]] const T& y) { return steepness; }},
  static const std::map<std::string_view, Rule> of_one{COVEY_UNARY_RULES(COVEY_RULE)};
#undef COVEY_RULE
#define COVEY_RULE(name, accuracy) {#name, rules::of_##name<T>},
  static const std::map<std::string_view, rules::Partials<T> (*)(const T&, const T&)> of_two{
      COVEY_BINARY_FUNCTIONS(COVEY_RULE)};
#undef COVEY_RULE

  const Node node = graph[call];
  if (node.reads_table()) return 0;
  const T first(graph, node.operands()[0]);
  if (node.operands().size() == 1) return of_one.at(node.operation->name)(first, T(graph, call));
  const rules::Partials<T> partials = of_two.at(node.operation->name)(first, T(graph, node.operands()[1]));
  return argument == 0 ? partials.by_first : partials.by_second;
}

bool has_bounded_steepness(const Node& call) {
  constexpr std::string_view bounded[]{"abs", "sin", "cos", "tanh", "atan", "asinh", "erf", "floor", "ceil"};
  return std::ranges::count(bounded, call.operation->name) > 0;
}

bool is_branch(const Node& node) { return node.is("if") || node.is("min") || node.is("max"); }

Branches branches_of(Graph& graph, const Node& node) {
  const auto [a, b, c] = node.operand_slots;
  const Traced first(graph, a);
  if (node.is("if")) return {first, b, c};
  const Traced second(graph, b);
  return {node.is("min") ? second < first : first < second, b, a};
}

}  // namespace covey::passes
