#include "covey/detail/equations/unknowns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace covey::equations {
namespace {

/// Gives each equation an unknown of its own, by Kuhn's augmenting paths.
class Matching {
 public:
  explicit Matching(const std::vector<NodeIds>& choices) : choices_(choices) {}

  bool add(std::size_t equation) {
    tried_.clear();
    return augment(equation);
  }

  NodeIds unknowns() const {
    NodeIds all(choices_.size());
    for (const auto& [unknown, equation] : owners_) all[equation] = unknown;
    return all;
  }

 private:
  bool augment(std::size_t equation) {  // NOLINT(misc-no-recursion): limits::algebraic_states ends it
    for (const NodeId unknown : choices_[equation]) {
      if (!tried_.insert(unknown).second) continue;
      if (owners_.contains(unknown) && !augment(owners_.at(unknown))) continue;
      owners_[unknown] = equation;
      return true;
    }
    return false;
  }

  const std::vector<NodeIds>& choices_;
  std::map<NodeId, std::size_t> owners_;
  std::set<NodeId> tried_;
};

std::string ambiguity(const Graph& graph, const std::set<NodeId>& candidates, std::size_t equations,
                      const Names& names) {
  constexpr std::size_t most_shown = 12;
  Names shown;
  for (const NodeId id : candidates) {
    if (shown.size() <= most_shown)
      shown.push_back(shown.size() < most_shown ? names[graph[id].index] : "...");
  }
  return fmt::format(
      "the algebraic equations can determine {} of the names {}; give just those a first guess in the "
      "equations, as in {}(t0) = 0",
      equations, joined(shown), shown[0]);
}

Unknowns match(const Graph& graph, const NodeIds& residuals, const NodeIds& guessed, const NodeIds& left_out,
               const Names& names) {
  std::set<NodeId> candidates(guessed.begin(), guessed.end());
  const bool has_all_guesses = candidates.size() >= residuals.size();
  std::vector<NodeIds> choices;
  for (const NodeId residual : residuals) {
    NodeIds& own = choices.emplace_back(needed_for(graph, {residual}, Reach::all_nodes));
    std::erase_if(own, [&](NodeId id) {
      if (std::ranges::binary_search(guessed, id)) return false;
      return graph[id].kind != Node::Kind::parameter || has_all_guesses ||
             std::ranges::binary_search(left_out, id);
    });
    candidates.insert(own.begin(), own.end());
  }
  Matching matching(choices);
  for (std::size_t equation = 0; equation < residuals.size(); ++equation) {
    if (matching.add(equation)) continue;
    return {
        {},
        "this algebraic equation has no unknown of its own. covey solves systems of index 1, in which they "
        "determine names that no line defines; if it constrains other states, differentiate it",
        equation};
  }
  if (candidates.size() > residuals.size())
    return {{}, ambiguity(graph, candidates, residuals.size(), names)};
  return {matching.unknowns(), ""};
}

}  // namespace

Unknowns unknowns_of(const Graph& graph, const NodeIds& residuals, NodeIds guessed, NodeIds given,
                     const Names& names) {
  std::ranges::sort(guessed);
  std::ranges::sort(given);
  Unknowns of_all = match(graph, residuals, guessed, {}, names);
  if (of_all.objection.empty()) return of_all;
  Unknowns without_values = match(graph, residuals, guessed, given, names);
  without_values.needs_given = true;
  return without_values.objection.empty() ? without_values : of_all;
}

}  // namespace covey::equations
