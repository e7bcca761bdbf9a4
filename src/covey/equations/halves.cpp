#include "covey/equations/halves.hpp"

#include <boost/pending/disjoint_sets.hpp>

namespace covey::equations {

Halves halves_of(const Graph& graph, const NodeIds& slopes) {
  // Element 2 k is the half of state k, and 2 k + 1 the other half.
  const auto states = static_cast<int>(slopes.size());
  boost::disjoint_sets_with_storage<> sets(2 * slopes.size());
  const auto half_of = [&](int element) { return sets.find_set(static_cast<std::size_t>(element)); };
  bool is_contradictory = false;
  const auto join = [&](int first, int second) {
    is_contradictory = is_contradictory || half_of(first) == half_of(second ^ 1);
    sets.union_set(half_of(first), half_of(second));
    sets.union_set(half_of(first ^ 1), half_of(second ^ 1));
  };
  constexpr int none = -1;
  std::vector<int> used_half(graph.size(), none);
  std::vector<bool> is_seen(graph.size());
  for (int k = 0; k < states; ++k) {
    for (const NodeId id : needed_for(graph, {slopes[k]}, Reach::moving_nodes)) {
      if (is_seen[id]) continue;
      is_seen[id] = true;
      const Node& node = graph[id];
      if (node.kind == Node::Kind::state) {
        const Node& slope = graph[slopes[node.index]];
        if (!slope.is_constant() || slope.value != 0) used_half[id] = 2 * node.index;
      }
      for (const NodeId operand : node.operands()) {
        if (used_half[id] == none) used_half[id] = used_half[operand];
        if (used_half[operand] != none) join(used_half[id], used_half[operand]);
      }
    }
    if (used_half[slopes[k]] != none) join(2 * k + 1, used_half[slopes[k]]);
    if (is_contradictory) return {{}, k};
  }
  // What it costs to compute the slopes that use each half. Of two equal ones the later state's is kicked.
  std::vector<std::pair<std::int64_t, int>> costs(2 * slopes.size(), {0, 0});
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (used_half[id] != none && graph[id].operation != nullptr)
      costs[half_of(used_half[id])].first += graph[id].operation->cost;
  }
  for (int k = 0; k < states; ++k) costs[half_of(2 * k + 1)].second = k + 1;
  Halves halves;
  for (int k = 0; k < states; ++k)
    halves.is_kicked.push_back(costs[half_of(2 * k + 1)] > costs[half_of(2 * k)]);
  return halves;
}

}  // namespace covey::equations
