#include "covey/detail/equations/noise.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace covey::equations {
namespace {

/// A value as a sum: the factor of each noise by its number, and the drift.
using Parts = std::map<int, NodeId>;
constexpr int drift = -1;

class NoiseSplitter {
 public:
  explicit NoiseSplitter(Graph& graph) : graph_(graph) {}

  /// Its operands must have been added. Returns false if it is not linear in their noise.
  bool add(NodeId id) {
    const Node node = graph_[id];
    if (node.kind == Node::Kind::noise) noisy_[id] = {{node.index, graph_.constant(1)}};
    if (std::ranges::none_of(node.operands(), [&](NodeId operand) { return is_noisy(operand); })) return true;
    std::optional<Parts> parts = split(node);
    if (parts) noisy_[id] = std::move(*parts);
    return parts.has_value();
  }

  Parts parts_of(NodeId id) const { return is_noisy(id) ? noisy_.at(id) : Parts{{drift, id}}; }

 private:
  bool is_noisy(NodeId id) const { return noisy_.contains(id); }
  NodeId apply(std::string_view name, NodeId a, NodeId b = 0) {
    return graph_.apply(operation(name), {a, b, 0});
  }

  std::optional<Parts> split(const Node& node) {
    const auto [a, b, c] = node.operand_slots;
    if (node.is("negative")) return sum("-", {}, parts_of(a));
    if (node.is("+") || node.is("-")) return sum(node.operation->name, parts_of(a), parts_of(b));
    if (node.is("/") && !is_noisy(b)) return scaled("/", a, b);
    if (node.is("if")) return choice(a, parts_of(b), parts_of(c));
    if (!(node.is("*") || node.is("fma")) || (is_noisy(a) && is_noisy(b))) return std::nullopt;
    const Parts product = is_noisy(b) ? scaled("*", b, a) : scaled("*", a, b);
    return node.is("*") ? product : sum("+", parts_of(c), product);
  }

  Parts scaled(std::string_view name, NodeId value, NodeId factor) {
    Parts parts = parts_of(value);
    for (auto& [number, part] : parts)
      part = name == "*" && part == graph_.constant(1) ? factor : apply(name, part, factor);
    return parts;
  }

  Parts sum(std::string_view name, Parts left, const Parts& right) {
    for (const auto& [number, part] : right) {
      const NodeId alone = name == "-" ? apply("negative", part) : part;
      left[number] = left.contains(number) ? apply(name, left.at(number), part) : alone;
    }
    return left;
  }

  Parts choice(NodeId test, Parts yes, Parts no) {
    const NodeId zero = graph_.constant(0);
    for (const auto& other : no) yes.try_emplace(other.first, zero);
    for (auto& [number, part] : yes)
      part = graph_.plain("if", test, part, no.try_emplace(number, zero).first->second);
    return yes;
  }

  Graph& graph_;
  std::map<NodeId, Parts> noisy_;
};

}  // namespace

bool has_noise(const Graph& graph, const NodeIds& results) {
  return std::ranges::any_of(needed_for(graph, results, Reach::moving_nodes),
                             [&](NodeId id) { return graph[id].kind == Node::Kind::noise; });
}

std::vector<int> split_noise(Graph& graph, ModelFunctions& model, const std::function<void(NodeId)>& refuse) {
  NoiseSplitter splitter(graph);
  std::vector<int> numbers;
  for (const NodeId id : needed_for(graph, model.derivatives, Reach::moving_nodes)) {
    if (graph[id].kind == Node::Kind::noise) numbers.push_back(graph[id].index);
    if (!splitter.add(id)) refuse(id);
  }
  std::ranges::sort(numbers);
  model.processes = static_cast<int>(numbers.size());
  for (int state = 0; state < std::ssize(model.derivatives); ++state) {
    const Parts parts = splitter.parts_of(model.derivatives[state]);
    model.derivatives[state] = parts.contains(drift) ? parts.at(drift) : graph.constant(0);
    for (const auto& [number, factor] : parts) {
      const auto process = static_cast<int>(std::ranges::lower_bound(numbers, number) - numbers.begin());
      if (number != drift) model.noise.push_back({state, process, factor});
    }
  }
  return numbers;
}

}  // namespace covey::equations
