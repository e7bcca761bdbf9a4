#include <fmt/format.h>

#include <iterator>

#include "covey/detail/base/bytes.hpp"
#include "covey/detail/base/hash.hpp"
#include "covey/detail/equations/equations.hpp"

namespace covey {
namespace {

using equations::Graph;
using equations::Node;
using equations::NodeId;
using equations::NodeIds;

/// Nothing is fused or reordered, so the graph has the bits of the compiled model.
NodeId node_of(const Recording::Entry& entry, const NodeIds& earlier, Graph& graph) {
  const std::string_view name = entry.name;
  const auto index = static_cast<int>(name == "constant" ? 0 : entry.number);
  if (name == "constant") return graph.constant(entry.number);
  if (name == "time") return graph.input(Node::Kind::time);
  if (name == "state") return graph.input(Node::Kind::state, index);
  if (name == "parameter") return graph.input(Node::Kind::parameter, index);
  if (name == "firings") return graph.new_arguments(1)[0];
  const auto [a, b, c] = entry.operands;
  return graph.plain(name, earlier[a], earlier[b], earlier[c]);
}

std::uint64_t digest_of(const Recording& recording) {
  std::string text;
  for (const auto& [name, operands, number] : recording.entries)
    fmt::format_to(std::back_inserter(text), "{} {} {} {} {}\n", name, operands[0], operands[1], operands[2],
                   number);
  const auto add = [&](const auto& values) { text.append(bytes::of(values.data(), values.size())) += '\n'; };
  for (const auto* results : {&recording.derivative, &recording.initial_state, &recording.conditions,
                              &recording.helpers, &recording.reductions_from, &recording.diffusion})
    add(*results);
  for (const Recording::Event& event : recording.events) add(event.after);
  add(recording.table_numbers);
  return content_hash(text);
}

}  // namespace

Equations::Equations(const Recording& recording, Layout layout, Watches watches)
    : source_(std::make_shared<const SourceText>(SourceText{fmt::format("{:016x}", digest_of(recording))})),
      layout_(std::move(layout)),
      is_recorded_(true) {
  graph_.add_numbers(recording.table_numbers);
  graph_.close_numbers();
  NodeIds nodes;
  for (const Recording::Entry& entry : recording.entries) nodes.push_back(node_of(entry, nodes, graph_));
  const auto nodes_at = [&](std::vector<int> positions) {
    for (int& position : positions) position = nodes[position];
    return positions;
  };
  live_.derivatives = nodes_at(recording.derivative);
  live_.conditions = nodes_at(recording.conditions);
  live_.helpers = nodes_at(recording.helpers);
  live_.watches = std::move(watches);
  for (const auto& [firings, time, after] : recording.events)
    live_.events.push_back({nodes[firings], nodes[time], nodes_at(after)});
  for (const NodeId from : nodes_at(recording.reductions_from)) live_.reductions_from = from;
  live_.processes = static_cast<int>(layout_.processes.size());
  for (int k = 0; const NodeId factor : nodes_at(recording.diffusion)) {
    if (factor != graph_.constant(0))
      live_.noise.push_back({k / live_.processes, k % live_.processes, factor});
    ++k;
  }
  starts_ = nodes_at(recording.initial_state);
  starts_.resize(layout_.states.size(), equations::no_node);
  held_ = live_;
  take_fingerprint();
}

}  // namespace covey
