#include "covey/detail/equations/halves.hpp"

#include <boost/pending/disjoint_sets.hpp>

namespace covey::equations {
namespace {

constexpr int none = -1;

/// Element 2 k is the half of state k, and 2 k + 1 the other half.
class Partition {
 public:
  explicit Partition(std::size_t states) : sets_(2 * states) {}

  std::size_t half_of(int element) { return sets_.find_set(static_cast<std::size_t>(element)); }
  bool is_contradictory() const { return is_contradictory_; }

  /// Returns one of the two that is not `none`, if there is one.
  int join(int first, int second) {
    if (first == none || second == none) return std::max(first, second);
    is_contradictory_ = is_contradictory_ || half_of(first) == half_of(second ^ 1);
    sets_.union_set(half_of(first), half_of(second));
    sets_.union_set(half_of(first ^ 1), half_of(second ^ 1));
    return first;
  }

 private:
  boost::disjoint_sets_with_storage<> sets_;
  bool is_contradictory_ = false;
};

bool is_moving_state(const Graph& graph, const NodeIds& derivatives, const Node& node) {
  if (node.kind != Node::Kind::state) return false;
  const Node& derivative = graph[derivatives[node.index]];
  return !derivative.is_constant() || derivative.value != 0;
}

}  // namespace

Halves halves_of(const Graph& graph, const NodeIds& derivatives) {
  const auto states = static_cast<int>(derivatives.size());
  Partition partition(derivatives.size());
  std::vector<int> used_half(graph.size(), none);
  std::vector<bool> is_seen(graph.size());
  for (int k = 0; k < states; ++k) {
    for (const NodeId id : needed_for(graph, {derivatives[k]}, Reach::moving_nodes)) {
      if (is_seen[id]) continue;
      is_seen[id] = true;
      if (is_moving_state(graph, derivatives, graph[id])) used_half[id] = 2 * graph[id].index;
      for (const NodeId operand : graph[id].operands())
        used_half[id] = partition.join(used_half[id], used_half[operand]);
    }
    partition.join(2 * k + 1, used_half[derivatives[k]]);
    if (partition.is_contradictory()) return {{}, k};
  }
  // What it costs to compute the derivatives that use each half. Of two equal ones the later state's is
  // kicked.
  std::vector<std::pair<std::int64_t, int>> costs(2 * derivatives.size(), {0, 0});
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (used_half[id] != none && graph[id].operation != nullptr)
      costs[partition.half_of(used_half[id])].first += graph[id].operation->cost;
  }
  for (int k = 0; k < states; ++k) costs[partition.half_of(2 * k + 1)].second = k + 1;
  Halves halves;
  for (int k = 0; k < states; ++k)
    halves.is_kicked.push_back(costs[partition.half_of(2 * k + 1)] > costs[partition.half_of(2 * k)]);
  return halves;
}

}  // namespace covey::equations
