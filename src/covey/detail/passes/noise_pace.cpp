#include "covey/detail/passes/noise_pace.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "covey/detail/equations/margins.hpp"
#include "covey/detail/models/features.hpp"
#include "covey/detail/passes/forward_mode.hpp"
#include "covey/detail/passes/hazard_finder.hpp"

namespace covey::passes {
namespace {

/// A state that only the noise drives is not still.
NodeIds movers_of(const equations::ModelFunctions& model) {
  NodeIds movers = model.derivatives;
  for (const equations::NoiseTerm& term : model.noise) movers[term.state] = term.factor;
  return movers;
}

class PaceWriter {
 public:
  PaceWriter(Graph& graph, const equations::ModelFunctions& model)
      : graph_(graph), model_(model), variations_(graph, movers_of(model)), sides_(model.derivatives) {
    for (const equations::NoiseTerm& term : model.noise) sides_.push_back(term.factor);
    is_limited_.resize(graph.size());
    for (const NodeId id : needed_for(graph, sides_, Reach::moving_nodes)) {
      is_limited_[id] =
          graph[id].has_limited_domain() ||
          std::ranges::any_of(graph[id].operands(), [&](NodeId operand) { return is_limited_[operand]; });
    }
  }

  /// It adds up the rate at which each state acts on itself, directly, through its noise and through one
  /// other state. Unlike a norm of the Jacobian, that does not depend on the states' units.
  Traced squared_rate() {
    constexpr std::size_t most_entries_a_state = 16;
    const auto states = static_cast<int>(model_.derivatives.size());
    ForwardMode forward(graph_, sides_, Reach::moving_nodes, ForwardMode::Quotients::divided);
    std::vector<std::map<int, Traced>> columns(states);
    Row squares;
    for (int state = 0; state < states; ++state) {
      const auto tangents = forward.sparse({{graph_.input(Node::Kind::state, state), 1}});
      const Traced own = own_rate(state, tangents);
      squares.push_back(own * own);
      // In a dense model the pairs would cost far more than the step.
      if (tangents.size() > most_entries_a_state) continue;
      for (const auto& [row, value] : tangents) {
        if (row < states) columns[state][row] = value;
      }
    }
    const bool has_edges =
        std::ranges::any_of(model_.derivatives, [&](NodeId drift) { return is_limited_[drift]; });
    Traced fastest;
    for (int state = 0; state < states; ++state) {
      Traced& square = squares[state];
      for (const auto& [other, outward] : columns[state]) {
        if (other != state && columns[other].contains(state))
          square = square + abs(outward * columns[other].at(state));
      }
      if (square.is(0)) continue;
      // A root is infinitely steep where its state has come to rest.
      const Traced finite = has_edges ? select(square < 1e38, square, 0) : square;
      fastest = fastest.is(0) ? finite : max(fastest, finite);
    }
    return fastest;
  }

  Traced is_in_domain() {
    Traced probe;
    for (const NodeId side : sides_) {
      if (is_limited_[side]) probe = fma(value(side), 0, probe);
    }
    return probe == 0;
  }

  Traced side_of_poles() {
    equations::ModelFunctions bare;
    bare.derivatives = sides_;
    Traced side = 1;
    for (const Hazard& hazard : hazards_of(graph_, variations_, bare, {})) {
      if (hazard.kind == Hazard::Kind::pole && hazard.numerator == no_node &&
          variations_[hazard.value].uses_states)
        side = select(value(hazard.value) < 0, -side, side);
    }
    return side;
  }

  Traced flips_within(const Traced& h) {
    NodeIds switches;
    bool has_curves = false;
    for (const NodeId id : needed_for(graph_, sides_, Reach::moving_nodes)) {
      if (variations_[id].is_still || variations_[id].uses_states) continue;
      const NodeId branch = branch_taken_at(id);
      if (branch == no_node) continue;
      switches.push_back(graph_.as_number(branch));
      const Node node = graph_[id];
      has_curves = has_curves || std::ranges::any_of(node.operands(), [&](NodeId operand) {
                     return variations_[operand].form == Form::smooth;
                   });
    }
    const NodeId time = graph_.input(Node::Kind::time);
    const Subgraph at(graph_, {time}, switches);
    Traced flips;
    for (const double share : has_curves ? std::vector{1.0, 0.5} : std::vector{1.0}) {
      const Row later = at({fma(share, h, value(time))});
      for (std::size_t k = 0; k < later.size(); ++k) flips = select(later[k] == value(switches[k]), flips, 1);
    }
    return flips;
  }

 private:
  Traced value(NodeId id) const { return {graph_, id}; }

  Traced own_rate(int state, const std::vector<ForwardMode::Tangent>& tangents) const {
    const auto states = static_cast<int>(model_.derivatives.size());
    Traced own;
    for (const auto& [row, value] : tangents) {
      if (row == state) own = abs(value);
      // Near its edge a root is so steep that every step would be split, though few leave the domain.
      if (row >= states && model_.noise[row - states].state == state && !is_limited_[sides_[row]])
        own = plus_scaled(own, value, value);
    }
    return own;
  }

  /// What changes where this node has a jump or a corner; `no_node` if it has none.
  NodeId branch_taken_at(NodeId id) {
    const Node node = graph_[id];
    const auto [a, b, unused] = node.operand_slots;
    if (equations::is_inequality(node) || node.is_any_of({"floor", "ceil", "table row"})) return id;
    if (node.is("abs")) return graph_.plain("<", a, graph_.constant(0));
    return node.is_any_of({"min", "max"}) ? graph_.plain("<", a, b) : no_node;
  }

  Graph& graph_;
  const equations::ModelFunctions& model_;
  equations::Variations variations_;
  NodeIds sides_;                 ///< the drifts, and then the factors of the noise
  std::vector<bool> is_limited_;  ///< by node: whether a function with a limited domain enters it
};

}  // namespace

NodeIds pace_of(Graph& graph, const equations::ModelFunctions& model, const Traced& h) {
  PaceWriter writer(graph, model);
  Row rows(pace_rows);
  const Traced is_in_domain = writer.is_in_domain();
  rows[rate_row] = select(is_in_domain, writer.squared_rate(), NAN);
  rows[bounded_row] = is_in_domain.is_literal() ? 0 : 1;
  rows[side_row] = writer.side_of_poles();
  rows[flips_row] = writer.flips_within(h);
  return nodes_of(graph, rows);
}

}  // namespace covey::passes
