#include "covey/equations/equations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "covey/base/limits.hpp"
#include "covey/equations/syntax.hpp"

namespace covey {

using equations::Definition;
using equations::Expression;
using equations::Node;
using equations::NodeId;
using equations::Term;

/// Gives each name its meaning, and turns the expressions into the graph.
class Equations::Builder {
 public:
  explicit Builder(Equations& model) : model_(model), graph_(model.graph_), source_(model.source_) {}

  void build() {
    definitions_ = equations::parse_definitions(source_);
    nodes_["t"] = graph_.input(Node::Kind::time);
    nodes_["pi"] = nodes_["π"] = graph_.constant(std::numbers::pi);
    for (const Definition& definition : definitions_) declare(definition);
    if (model_.layout_.states.empty()) source_.fail(0, "there is no state: write a line such as x' = -x");
    for (const Definition& definition : definitions_) find_parameters(definition.expression, std::nullopt);
    for (const Definition& definition : definitions_) {
      if (!definition.is_state) lower_helper(definition);
    }
    for (const Definition& definition : definitions_) {
      if (definition.is_state)
        model_.slopes_.push_back(graph_.as_number(lower(definition.expression, source_)));
    }
    for (std::size_t k = 0; k < model_.stops_.size(); ++k) add_stop(k);
  }

 private:
  static void refuse_taken_name(std::string_view name, const SourceText& source, std::size_t offset) {
    if (contains(own_names(), name)) {
      source.fail(offset, fmt::format("the name {} is one of covey's own ({}); choose another",
                                      in_quotes(name), joined(own_names())));
    }
  }

  void declare(const Definition& definition) {
    const auto fail = [&](const std::string& cause) { source_.fail(definition.offset, cause); };
    const std::string_view name = definition.name;
    refuse_taken_name(name, source_, definition.offset);
    if (name == "pi" || name == "π") fail("pi is built in, and cannot be defined");
    if (nodes_.contains(name) || helpers_.contains(name))
      fail(in_quotes(name) + " is defined twice; a state's start belongs among the values");
    if (!definition.is_state) {
      helpers_[name] = &definition;
      model_.helpers_.emplace_back(name);
      return;
    }
    Names& states = model_.layout_.states;
    if (states.size() == limits::states)
      fail(fmt::format("this is beyond the limit of {} states", limits::states));
    nodes_[name] = graph_.input(Node::Kind::state, static_cast<int>(states.size()));
    states.emplace_back(name);
    model_.state_mentions_.push_back({std::nullopt, definition.offset});
  }

  void find_parameters(const Expression& expression, std::optional<std::size_t> stop) {
    Names& parameters = model_.layout_.parameters;
    for (const Term& term : expression) {
      if (term.name.empty() || nodes_.contains(term.name) || helpers_.contains(term.name)) continue;
      const Mention mention{stop, term.offset};
      refuse_taken_name(term.name, model_.source_of(mention), term.offset);
      if (parameters.size() == limits::parameters) {
        model_.source_of(mention).fail(term.offset, fmt::format("{} is beyond the limit of {} parameters",
                                                                in_quotes(term.name), limits::parameters));
      }
      nodes_[term.name] = graph_.input(Node::Kind::parameter, static_cast<int>(parameters.size()));
      parameters.emplace_back(term.name);
      model_.parameter_mentions_.push_back(mention);
    }
  }

  struct Waiting {
    const Definition* helper;
    std::size_t next_term = 0;
  };

  /// Lowers the helpers that it needs first. A chain of them can be too long for recursion.
  void lower_helper(const Definition& wanted) {
    if (nodes_.contains(wanted.name)) return;
    std::vector<Waiting> path{{&wanted}};
    std::map<std::string_view, std::size_t> depths{{wanted.name, 0}};
    while (!path.empty()) {
      auto& [helper, next_term] = path.back();
      if (next_term == helper->expression.size()) {
        nodes_[helper->name] = lower(helper->expression, source_);
        path.pop_back();
        continue;
      }
      const Term& term = helper->expression[next_term++];
      if (term.name.empty() || nodes_.contains(term.name)) continue;
      const auto [entry, is_new] = depths.try_emplace(term.name, path.size());
      if (!is_new) refuse_cycle(std::span(path).subspan(entry->second), term);
      path.push_back({helpers_.at(term.name)});
    }
  }

  [[noreturn]] void refuse_cycle(std::span<const Waiting> cycle, const Term& closing) const {
    constexpr std::size_t most_shown = 8;
    std::string names;
    for (const Waiting& link : cycle.first(std::min(cycle.size(), most_shown)))
      names += std::string(link.helper->name) + " -> ";
    source_.fail(closing.offset,
                 fmt::format("{} is defined by itself, in the cycle {}{}{}", in_quotes(closing.name), names,
                             cycle.size() > most_shown ? "... -> " : "", closing.name));
  }

  NodeId lower(const Expression& expression, const SourceText& source) {
    std::vector<NodeId> stack;
    for (const Term& term : expression) {
      if (term.operation != nullptr) {
        const std::size_t first = stack.size() - term.operation->arity();
        const NodeId result = apply(term, std::span(stack).subspan(first), source);
        stack.resize(first);
        stack.push_back(result);
      } else {
        stack.push_back(term.name.empty() ? graph_.constant(term.number) : nodes_.at(term.name));
      }
    }
    return stack.back();
  }

  NodeId apply(const Term& term, std::span<const NodeId> given, const SourceText& source) {
    if (++operations_ > limits::operations)
      source.fail(term.offset, fmt::format("this is beyond the limit of {} operations", limits::operations));
    std::array<NodeId, 3> operands{};
    for (int k = 0; k < term.operation->arity(); ++k) {
      if (term.operation->takes_truth(k) && !graph_[given[k]].is_truth)
        source.fail(term.offset, "this needs a comparison, such as x > 0, and has a number");
      operands.at(k) = term.operation->takes_truth(k) ? given[k] : graph_.as_number(given[k]);
    }
    return graph_.apply(*term.operation, operands);
  }

  void add_stop(std::size_t index) {
    const auto& [name, trigger, source] = model_.stops_[index];
    Names& names = model_.layout_.stops;
    if (index == limits::stops)
      source.fail(0, fmt::format("this is beyond the limit of {} stops", limits::stops));
    if (const std::string objection = objection_to_stop(name, names); !objection.empty())
      source.fail(0, objection);
    const Expression expression = equations::parse_expression(source);
    find_parameters(expression, index);
    const NodeId condition = lower(expression, source);
    if (graph_[condition].is_truth != (trigger == Trigger::when)) {
      source.fail(
          expression.back().offset,
          trigger == Trigger::when
              ? "`when` needs a comparison, such as x <= 0; a number that passes zero is a `crossing`"
              : "`crossing` needs a number that passes zero, such as x - 1; a comparison is a `when`");
    }
    model_.conditions_.push_back(graph_.as_number(condition));
    names.push_back(name);
  }

  Equations& model_;
  equations::Graph& graph_;
  const SourceText& source_;
  std::vector<Definition> definitions_;
  std::map<std::string_view, const Definition*> helpers_;
  std::map<std::string_view, NodeId> nodes_;  ///< a helper is here once it is lowered
  int operations_ = 0;
};

Equations::Equations(SourceText source, std::vector<StopText> stops)
    : source_(std::move(source)), stops_(std::move(stops)) {
  for (StopText& stop : stops_) stop.condition.label = "stop " + in_quotes(stop.name);
  Builder(*this).build();
}

void Equations::require_values(const Names& given) const {
  for (std::size_t k = 0; k < layout_.parameters.size(); ++k) {
    const std::string& name = layout_.parameters[k];
    if (contains(given, name)) continue;
    Names known = given;
    known.insert(known.end(), layout_.states.begin(), layout_.states.end());
    known.insert(known.end(), helpers_.begin(), helpers_.end());
    const Mention& mention = parameter_mentions_[k];
    const std::string near = near_name(name, known);
    source_of(mention).fail(
        mention.offset,
        fmt::format("unknown name {}: it is no state or helper, and has no value{}", in_quotes(name),
                    near.empty() ? "" : "; the nearest is " + in_quotes(near)));
  }
  for (std::size_t k = 0; k < layout_.states.size(); ++k) {
    if (contains(given, layout_.states[k])) continue;
    source_.fail(state_mentions_[k].offset,
                 fmt::format("the state {} has no initial value", in_quotes(layout_.states[k])));
  }
}

}  // namespace covey
