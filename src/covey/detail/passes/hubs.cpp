#include "covey/detail/passes/hubs.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>

namespace covey::passes {
namespace {

/// A hub depends on at least so many unknowns, and enters as many right sides. It then replaces the square of
/// this many entries by twice this many.
constexpr std::size_t least_degree = 9;

/// Up to `least_degree` members of a set, which is all that matters of a larger one.
using Members = std::vector<int>;

void add_to(Members& set, const Members& more) {
  if (set.size() == least_degree || more.empty()) return;
  Members both;
  std::ranges::set_union(set, more, std::back_inserter(both));
  both.resize(std::min(both.size(), least_degree));
  set = std::move(both);
}

class HubFinder {
 public:
  explicit HubFinder(const ModelGraph& model)
      : graph_(model.graph),
        own_states_(model.own_states),
        unknowns_(graph_.size()),
        is_known_(graph_.size()) {}

  /// Adds the hubs among those nodes of the results that no earlier call has seen.
  void find(const NodeIds& results, NodeIds& hubs) {
    const NodeIds ids = needed_for(graph_, results, Reach::moving_nodes);
    std::vector<Members> reached(graph_.size());
    std::vector<bool> is_fork(graph_.size());
    for (int k = 0; k < std::ssize(results); ++k) add_to(reached[results[k]], {k});
    for (const NodeId id : std::views::reverse(ids)) {
      if (!passes_tangents(id)) continue;
      for (const NodeId operand : graph_[id].operands()) {
        is_fork[operand] = !reached[operand].empty();
        add_to(reached[operand], reached[id]);
      }
    }
    for (const NodeId id : ids) {
      if (is_known_[id]) continue;
      gather_unknowns(id);
      // A value with one reader is left to that, so a sum is cut only where it is complete.
      if (!is_fork[id] || unknowns_[id].size() < least_degree || reached[id].size() < least_degree) continue;
      unknowns_[id] = {id};
      hubs.push_back(id);
    }
  }

 private:
  bool passes_tangents(NodeId id) const { return graph_[id].moves && !graph_[id].is_boolean; }

  void gather_unknowns(NodeId id) {
    const Node& node = graph_[id];
    is_known_[id] = true;
    if (node.kind == Node::Kind::state && node.index < own_states_) unknowns_[id] = {id};
    if (!passes_tangents(id)) return;
    for (const NodeId operand : node.operands()) add_to(unknowns_[id], unknowns_[operand]);
  }

  const Graph& graph_;
  int own_states_;
  std::vector<Members> unknowns_;  ///< by node: the states and hubs that it depends on
  std::vector<bool> is_known_;
};

}  // namespace

Hubs hubs_of(const ModelGraph& model) {
  HubFinder finder(model);
  Hubs hubs;
  finder.find({model.derivatives.begin(), model.derivatives.begin() + model.own_states}, hubs.nodes);
  hubs.own = static_cast<int>(hubs.nodes.size());
  // With this many the model is dense in itself, as a neural network is.
  if (2 * hubs.own > model.own_states) return {};
  if (model.directions > 0) finder.find(model.derivatives, hubs.nodes);
  return hubs;
}

}  // namespace covey::passes
