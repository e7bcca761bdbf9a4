#include "covey/detail/passes/forward_mode.hpp"

#include <algorithm>
#include <queue>

#include "covey/detail/autodiff/tangent_vector.hpp"
#include "covey/detail/base/interruption.hpp"
#include "covey/detail/passes/steepness.hpp"

namespace covey::passes {
namespace {

bool is_exponential(const Node& node) {
  return node.is("exp") || node.is("expm1") || node.is("sinh") || node.is("cosh") || node.is("pow");
}

Traced chained(const Traced& steepness, const Traced& tangent) {
  if (steepness.is_literal() || tangent.is_literal()) return plus_product(steepness, tangent, 0);
  return Traced::apply("chain rule", steepness, tangent);
}

}  // namespace

ForwardMode::ForwardMode(Graph& graph, const NodeIds& results, Reach reach, Quotients quotients)
    : graph_(graph),
      quotients_(quotients),
      result_count_(static_cast<int>(results.size())),
      users_(graph.size()),
      positions_(graph.size()),
      tangents_(graph.size()),
      may_overflow_(graph.size()),
      is_stop_(graph.size()) {
  for (const NodeId id : needed_for(graph, results, reach)) {
    if (graph[id].is_boolean) continue;
    may_overflow_[id] =
        is_exponential(graph[id]) ||
        std::ranges::any_of(graph[id].operands(), [&](NodeId operand) { return may_overflow_[operand]; });
    for (const NodeId operand : graph[id].operands()) users_[operand].push_back(id);
  }
  for (int k = 0; k < result_count_; ++k) positions_[results[k]].push_back(k);
}

void ForwardMode::stop_at(const NodeIds& results) {
  for (const NodeId id : results) is_stop_[id] = true;
}

std::vector<ForwardMode::Tangent> ForwardMode::sparse(const std::vector<Seed>& seeds) {
  allow_interruption();
  std::priority_queue<NodeId, NodeIds, std::greater<>> waiting;
  NodeIds changed;
  std::vector<Tangent> found;
  const auto set = [&](NodeId id, const Traced& tangent) {
    if (tangent.is(0) || id >= std::ssize(tangents_)) return;
    tangents_[id] = tangent;
    changed.push_back(id);
    for (const NodeId user : users_[id]) waiting.push(user);
  };
  for (const Seed& seed : seeds) set(seed.input, seed.tangent);
  while (!waiting.empty()) {
    const NodeId id = waiting.top();
    while (!waiting.empty() && waiting.top() == id) waiting.pop();
    const Traced tangent = tangent_of(id);
    if (!is_stop_[id]) {
      set(id, tangent);
    } else if (!tangent.is(0)) {
      found.push_back({positions_[id].back(), tangent});
    }
  }
  for (const NodeId id : changed) {
    for (const int position : positions_[id]) found.push_back({position, tangents_[id]});
    tangents_[id] = 0;
  }
  std::ranges::sort(found, {}, &Tangent::result);
  return found;
}

Row ForwardMode::dense(const std::vector<Seed>& seeds) {
  Row all(result_count_);
  for (const Tangent& tangent : sparse(seeds)) all[tangent.result] = tangent.value;
  return all;
}

Traced ForwardMode::tangent_of(NodeId id) const {
  const Node node = graph_[id];
  const auto [first, second, third] = node.operand_slots;
  const Traced& da = tangents_[first];
  const Traced& db = tangents_[second];
  if (node.is("negative")) return -da;
  if (node.is("+")) return plus(da, db);
  if (node.is("-")) return plus_product(-1, db, da);
  const Traced a(graph_, first);
  const Traced b(graph_, second);
  if (node.is("*") || node.is("fma"))
    return plus_product(b, da, plus_product(a, db, node.is("fma") ? tangents_[third] : 0));
  if (node.is("/")) {
    const Traced numerator = plus_product(-Traced(graph_, id), db, da);
    const Traced tangent = quotients_ == Quotients::divided ? numerator / b : (1 / b) * numerator;
    return may_overflow_[second] && !db.is(0) ? without_overflow(is_huge(b), tangent) : tangent;
  }
  if (node.is("chain rule")) {
    const Traced of_steepness = chained(da, b);
    return plus(of_steepness, chained(a, db));
  }
  if (!is_branch(node)) return tangent_of_call(id);
  const auto [where, yes, no] = branches_of(graph_, node);
  return select(where, tangents_[yes], tangents_[no]);
}

Traced ForwardMode::tangent_of_call(NodeId id) const {
  const Node node = graph_[id];
  Traced sum;
  for (int argument = 0; argument < node.operation->arity(); ++argument) {
    const Traced& tangent = tangents_[node.operands()[argument]];
    if (tangent.is(0)) continue;
    const Traced steepness = steepness_of(graph_, id, argument);
    if (const NodeId operand = node.operands()[argument]; may_overflow_[operand]) {
      const Traced is_flat = is_huge(Traced(graph_, operand)) && steepness == 0;
      sum = plus(sum, without_overflow(is_flat, chained(steepness, tangent)));
      continue;
    }
    sum = has_bounded_steepness(node) ? plus_product(steepness, tangent, sum)
                                      : plus(sum, chained(steepness, tangent));
  }
  return sum;
}

}  // namespace covey::passes
