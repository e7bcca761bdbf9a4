#include "covey/detail/passes/equation_text.hpp"

#include <fmt/format.h>

namespace covey::passes {
namespace {

std::string expression_of(const Node& node, const Names& texts, const Layout& layout) {
  if (node.kind == Node::Kind::state) return layout.states.at(node.index);
  if (node.kind == Node::Kind::parameter) return layout.parameters.at(node.index);
  if (node.kind == Node::Kind::time) return "t";
  if (node.is_constant())
    return fmt::format(node.value < 0 ? fmt::runtime("({})") : fmt::runtime("{}"), node.value);
  Names operands;
  for (const NodeId operand : node.operands()) operands.push_back(texts[operand]);
  if (node.is("negative")) return "(-" + operands[0] + ")";
  if (contains(equations::function_names(), node.operation->name))
    return fmt::format("{}({})", node.operation->name, joined(operands));
  return fmt::format("({} {} {})", operands.at(0), node.operation->name, operands.at(1));
}

}  // namespace

EquationText text_of(const Equations& recording) {
  const ModelGraph model = graph_of(recording, Scheme::rk4, false);
  const Layout& layout = recording.layout();
  // The built-in models are so small that a shared value can be written out at each use.
  Names texts;
  NodeIds results = concatenated(model.derivatives, model.conditions);
  std::ranges::remove_copy(model.starts, std::back_inserter(results), no_node);
  texts.resize(model.graph.size());
  for (const NodeId id : needed_for(model.graph, results, Reach::all_nodes))
    texts[id] = expression_of(model.graph[id], texts, layout);

  EquationText text;
  for (int k = 0; k < model.states(); ++k) {
    text.equations += fmt::format("{}' = {}\n", layout.states[k], texts[model.derivatives[k]]);
    if (model.starts[k] != no_node)
      text.equations += fmt::format("{}(t0) = {}\n", layout.states[k], texts[model.starts[k]]);
  }
  for (int k = 0; k < model.stops; ++k)
    text.stops.push_back(
        {layout.stops[k], model.watches.conditions[k].trigger, {texts[model.conditions[k]]}});
  return text;
}

}  // namespace covey::passes
