#include "covey/detail/equations/non_finite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace covey::equations {
namespace {

class Replay {
 public:
  Replay(const Equations& model, const LastPoint& point)
      : model_(model),
        graph_(model.graph()),
        point_(point),
        values_(graph_.size()),
        derivatives_(point.states.size()) {}

  std::string explain() {
    if (std::string found = fault_at(0); !found.empty()) return found;
    NodeIds factors;
    for (const NoiseTerm& term : model_.functions(false).noise) factors.push_back(term.factor);
    evaluate(factors, 0);
    if (std::string found = first_fault(factors); !found.empty()) return found;
    if (!point_.is_adaptive) {
      for (const double share : {0.5, 0.5, 1.0}) {
        if (std::string found = fault_at(share * point_.step); !found.empty()) return found;
      }
      return "";
    }
    // The shortest step along the tangent that fails.
    const std::vector<double> tangent = derivatives_;
    for (int halvings = 60; halvings >= 0; --halvings) {
      derivatives_ = tangent;
      if (std::string found = fault_at(std::ldexp(point_.step, -halvings)); !found.empty()) return found;
    }
    return "";
  }

  std::string explain_conditions() {
    evaluate(model_.conditions(), 0);
    return first_fault(model_.conditions());
  }

  std::string explain_starts() {
    NodeIds starts = model_.starts();
    std::erase(starts, no_node);
    evaluate(starts, 0);
    return first_fault(starts);
  }

 private:
  void evaluate(const NodeIds& results, double ahead) {
    for (const NodeId id : needed_for(graph_, results, Reach::all_nodes)) {
      const Node& node = graph_[id];
      const auto [a, b, c] = node.operand_slots;
      double value = node.value;
      if (node.kind == Node::Kind::time) value = point_.t + ahead;
      if (node.kind == Node::Kind::parameter && node.index < std::ssize(point_.parameters))
        value = point_.parameters[node.index];
      if (node.kind == Node::Kind::state)
        value = std::fma(ahead, derivatives_[node.index], point_.states[node.index]);
      if (node.operation != nullptr) value = graph_.value_of(node, values_[a], values_[b], values_[c]);
      values_[id] = point_.is_float32 ? static_cast<float>(value) : value;
    }
  }

  /// At so much time along the last derivatives, which it replaces.
  std::string fault_at(double ahead) {
    evaluate(model_.derivatives(), ahead);
    std::ranges::transform(model_.derivatives(), derivatives_.begin(),
                           [&](NodeId id) { return values_[id]; });
    return first_fault(model_.derivatives());
  }

  std::string first_fault(const NodeIds& results) const {
    const auto is_bad = [&](NodeId id) { return !std::isfinite(values_[id]); };
    const auto result = std::ranges::find_if(results, is_bad);
    if (result == results.end()) return "";
    for (NodeId id = *result; true;) {
      const Node& node = graph_[id];
      std::span<const NodeId> used = node.operands();
      if (node.is("if")) used = used.subspan(values_[used[0]] != 0 ? 1 : 2, 1);
      const auto earlier = std::ranges::find_if(
          used, [&](NodeId one) { return is_bad(one) && graph_[one].operation != nullptr; });
      if (earlier == used.end()) return describe(id);
      id = *earlier;
    }
  }

  std::string describe(NodeId id) const {
    const Node& node = graph_[id];
    const auto [place, line] = model_.origin_of(id);
    if (node.operation == nullptr) return "";
    Names operands;
    for (const NodeId operand : node.operands())
      operands.push_back(fmt::format("{:.6g}", values_[operand] + 0.0));
    const std::string_view name = node.operation->name;
    std::string text = fmt::format("{}({})", name, joined(operands));
    if (name.size() == 1) text = fmt::format("{} {} {}", operands.at(0), name, operands.at(1));
    if (name == "fma") text = fmt::format("{} * {} + {}", operands[0], operands[1], operands[2]);
    text += std::isnan(values_[id]) ? " gives NaN" : " gives an infinity";
    if (place.empty()) return text;
    constexpr std::size_t longest_line = 200;
    return fmt::format("{} at {}, in {}", text, place,
                       line.size() > longest_line ? in_quotes(line) : printable(line));
  }

  const Equations& model_;
  const Graph& graph_;
  const LastPoint& point_;
  std::vector<double> values_, derivatives_;
};

}  // namespace

std::string explain_non_finite(const Equations& model, const LastPoint& point) {
  Replay replay(model, point);
  std::string found = replay.explain_starts();
  if (found.empty()) found = replay.explain();
  return found.empty() ? replay.explain_conditions() : found;
}

}  // namespace covey::equations
