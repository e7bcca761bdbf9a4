#include "covey/detail/equations/lowering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "covey/detail/base/limits.hpp"

namespace covey::equations {
namespace {

constexpr const char* index_rule =
    "an index or a range is worked out when the text is read, from numbers and from helpers such as n = 50";

}  // namespace

NodeId Lowering::lower(const Expression& expression, const SourceText& source, int index) {
  frames_.push_back({&expression, &source, locals_.size()});
  if (index != Symbol::alone) locals_.push_back(graph_.constant(index));
  return finish();
}

int Lowering::lower_index(const Expression& expression, const SourceText* other) {
  const SourceText& source = other != nullptr ? *other : source_;
  return whole_number(lower(expression, source), expression.front().offset, source);
}

void Lowering::lower_helper(Quantity& helper, int index) {
  if (helper.node != no_node) return;
  enter(helper, index, 0);
  finish();
}

NodeId Lowering::finish() {
  while (!frames_.empty()) {
    Frame& frame = frames_.back();
    if (frame.next < frame.terms->size()) {
      take((*frame.terms)[frame.next++]);
      continue;
    }
    if (frame.quantity != nullptr) {
      frame.quantity->is_being_lowered = false;
      if (frame.quantity->definition->arguments == 0) frame.quantity->node = operands_.back();
    }
    locals_.resize(frame.first_local);
    frames_.pop_back();
  }
  return pop();
}

void Lowering::take(const Term& term) {
  switch (term.kind) {
    case Term::Kind::plain:
      if (term.operation != nullptr) return apply(term, *term.operation);
      if (!term.name.empty()) return refer_to(term, Symbol::alone);
      return operands_.push_back(graph_.constant(term.number));
    case Term::Kind::local:
      return operands_.push_back(locals_[frames_.back().first_local + term.count]);
    case Term::Kind::element: {
      count(term, true);
      const int index = whole_number(pop(), term.offset, *frames_.back().source);
      if (index < 0) fail(term, fmt::format("there is no {}[{}]: indices start at 0", term.name, index));
      return refer_to(term, index);
    }
    case Term::Kind::call:
      return call(term);
    case Term::Kind::sum:
      return begin_sum(term);
    case Term::Kind::end_of_sum:
      return add_to_sum(term);
    case Term::Kind::if_true:
    case Term::Kind::if_false:
      return skip_if_ruled_out(term);
  }
}

void Lowering::enter(Quantity& quantity, int index, int arguments) {
  quantity.is_being_lowered = true;
  frames_.push_back({&quantity.definition->expression, &source_, locals_.size(), &quantity, index});
  if (!quantity.definition->last.empty()) locals_.push_back(graph_.constant(index));
  locals_.insert(locals_.end(), operands_.end() - arguments, operands_.end());
  operands_.resize(operands_.size() - arguments);
}

void Lowering::refer_to(const Term& term, int index) {
  // While ranges are read, parameters have no symbol yet and states have no node.
  const auto named = symbols_.find(term.name);
  if (named == symbols_.end())
    fail(term, fmt::format("{} is not known here: {}", in_quotes(term.name), index_rule));
  Symbol& symbol = named->second;
  if (symbol.table)
    fail(term, fmt::format("{} is a table: call it, as in {}(x)", in_quotes(term.name), term.name));
  if (symbol.is_parameter && !symbol.quantities.contains(index)) {
    if (std::cmp_equal(parameter_count_, limits::parameters)) {
      fail(term, fmt::format("{} is beyond the limit of {} parameters",
                             in_quotes(quantity_name(term.name, index)), limits::parameters));
    }
    symbol.quantities[index].node = graph_.input(Node::Kind::parameter, parameter_count_++);
  }
  const auto found = symbol.quantities.find(index);
  if (found == symbol.quantities.end()) {
    std::string cause = fmt::format("no line defines {}", quantity_name(term.name, index));
    if (!symbol.quantities.empty()) {
      cause += fmt::format("; the first is {}, and the last {}",
                           quantity_name(term.name, symbol.quantities.begin()->first),
                           quantity_name(term.name, symbol.quantities.rbegin()->first));
    }
    fail(term, cause);
  }
  Quantity& quantity = found->second;
  if (quantity.node != no_node) return operands_.push_back(quantity.node);
  if (quantity.definition->is_state || quantity.definition->arguments > 0)
    fail(term, fmt::format("{} is not known here: {}", in_quotes(term.name), index_rule));
  if (quantity.is_being_lowered) refuse_cycle(term, quantity, index);
  enter(quantity, index, 0);
}

bool Lowering::is_built_in(const Term& call) const {
  const auto named = symbols_.find(call.name);
  return (call.name == "noise" || call.name == "smooth" || overridable_function(call.name) != nullptr) &&
         (named == symbols_.end() || named->second.kind != Symbol::Kind::function);
}

void Lowering::call(const Term& term) {
  if (is_built_in(term) && term.name == "smooth") return operands_.push_back(graph_.smooth_copy(pop()));
  if (is_built_in(term) && term.name != "noise") return apply(term, *overridable_function(term.name));
  count(term, true);
  if (is_built_in(term)) {
    const int number = whole_number(pop(), term.offset, *frames_.back().source);
    if (number < 0 || number > limits::noise_number)
      fail(term, fmt::format("the number of a noise is 0 to {}, not {}", limits::noise_number, number));
    has_met_noise = true;
    return operands_.push_back(graph_.input(Node::Kind::noise, number));
  }
  if (const auto& table = symbols_.at(term.name).table)
    return operands_.push_back(table->value_at(graph_, graph_.as_number(pop())));
  Quantity& function = symbols_.at(term.name).quantities.at(Symbol::alone);
  if (function.is_being_lowered) refuse_cycle(term, function, Symbol::alone);
  enter(function, Symbol::alone, term.count);
}

void Lowering::begin_sum(const Term& term) {
  count(term, true);
  Frame& frame = frames_.back();
  const int last = whole_number(pop(), term.offset, *frame.source);
  const int first = whole_number(pop(), term.offset, *frame.source);
  if (last < first) {
    frame.next += term.count;
    return operands_.push_back(graph_.constant(0));
  }
  if (last - first > limits::operations) {
    fail(term, fmt::format("the range {}..{} is beyond the limit of {} operations", first, last,
                           limits::operations));
  }
  sums_.push_back({first, last, frame.next});
  locals_.push_back(graph_.constant(first));
}

void Lowering::add_to_sum(const Term& term) {
  Sum& sum = sums_.back();
  if (sum.total != no_node) {
    operands_.insert(operands_.end() - 1, sum.total);
    apply(term, operation("+"));
  }
  sum.total = graph_.as_number(pop());
  if (sum.index < sum.last) {
    locals_.back() = graph_.constant(++sum.index);
    frames_.back().next = sum.first_term;
    return;
  }
  operands_.push_back(sum.total);
  locals_.pop_back();
  sums_.pop_back();
}

void Lowering::skip_if_ruled_out(const Term& term) {
  const bool is_first_side = term.kind == Term::Kind::if_true;
  const Node test = graph_[operands_[operands_.size() - (is_first_side ? 1 : 2)]];
  if (!test.is_constant() || (test.value != 0) == is_first_side) return;
  frames_.back().next += term.count;
  operands_.push_back(graph_.constant(0));
}

void Lowering::apply(const Term& term, const Operation& operation) {
  std::array<NodeId, 3> operands{};
  for (int k = operation.arity() - 1; k >= 0; --k) {
    const NodeId given = pop();
    if (operation.takes_boolean(k) && !graph_[given].is_boolean)
      fail(term, "this needs a comparison, such as x > 0, and has a number");
    operands.at(k) = operation.takes_boolean(k) ? given : graph_.as_number(given);
  }
  const auto [test, yes, no] = operands;
  const bool is_settled = operation.name == "if" && graph_[test].is_constant();
  const NodeId chosen = graph_[test].value != 0 ? yes : no;
  origins.resize(graph_.size(), nowhere);
  operands_.push_back(is_settled ? chosen : graph_.apply(operation, operands));
  origins.resize(graph_.size(), frames_.back().source == &source_ ? term.offset : nowhere);
  count(term, is_settled || graph_[operands_.back()].is_constant());
}

void Lowering::count(const Term& term, bool is_constant) {
  if (!is_constant && ++operations_ > limits::operations)
    fail(term, fmt::format("this is beyond the limit of {} operations", limits::operations));
  if (is_constant && ++constant_operations_ > limits::constant_operations) {
    fail(term, fmt::format("this is beyond the limit of {} calls, indices and operations on numbers",
                           limits::constant_operations));
  }
}

NodeId Lowering::pop() {
  const NodeId last = operands_.back();
  operands_.pop_back();
  return last;
}

int Lowering::whole_number(NodeId id, std::size_t offset, const SourceText& source) const {
  if (!graph_[id].is_constant())
    source.fail(offset, fmt::format("{}, not from states, parameters or t", index_rule));
  const double value = graph_[id].value;
  if (value != std::floor(value))
    source.fail(offset, fmt::format("an index is a whole number, and this is {}", value));
  if (std::abs(value) > limits::largest_index)
    source.fail(offset, fmt::format("the index {} is beyond the limit of {}", value, limits::largest_index));
  return static_cast<int>(value);
}

void Lowering::fail(const Term& term, const std::string& cause) const {
  frames_.back().source->fail(term.offset, cause);
}

void Lowering::refuse_cycle(const Term& term, const Quantity& quantity, int index) const {
  constexpr std::size_t most_shown = 8;
  const std::span cycle(std::ranges::find(frames_, &quantity, &Frame::quantity), frames_.end());
  std::string names;
  for (const Frame& link : cycle.first(std::min(cycle.size(), most_shown)))
    names += quantity_name(link.quantity->definition->name, link.index) + " -> ";
  const std::string name = quantity_name(term.name, index);
  fail(term, fmt::format("{} is defined by itself, in the cycle {}{}{}{}", in_quotes(name), names,
                         cycle.size() > most_shown ? "... -> " : "", name,
                         term.kind == Term::Kind::call ? "; a function cannot be recursive" : ""));
}

}  // namespace covey::equations
