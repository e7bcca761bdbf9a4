#include "covey/equations/equations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <unordered_set>

#include "covey/base/limits.hpp"
#include "covey/equations/lowering.hpp"

namespace covey {

using equations::Definition;
using equations::Expression;
using equations::Node;
using equations::NodeId;
using equations::quantity_name;
using equations::Symbol;
using equations::Term;

/// Gives each name its meaning, and has the expressions lowered into the graph.
class Equations::Builder {
 public:
  explicit Builder(Equations& model)
      : model_(model),
        graph_(model.graph_),
        source_(model.source_),
        definitions_(equations::parse_definitions(source_)) {}

  void build() {
    declare_all();
    for (const Definition& definition : definitions_) find_parameters(definition.expression, std::nullopt);
    for (const auto& [definition, index] : helpers_)
      lowering_.lower_helper(quantity_of(*definition, index), index);
    for (const auto& [definition, index] : states_) model_.slopes_.push_back(number_from(*definition, index));
    model_.starts_.assign(states_.size(), equations::no_node);
    for (const auto& [definition, index] : starts_) add_start(*definition, index);
    std::ranges::sort(model_.layout_.derived_states);
    for (std::size_t k = 0; k < model_.stops_.size(); ++k) add_stop(k);
    list_parameters();
  }

 private:
  using Defined = std::pair<const Definition*, int>;  ///< with the element's index

  static void refuse_taken_name(std::string_view name, const SourceText& source, std::size_t offset) {
    if (contains(own_names(), name)) {
      source.fail(offset, fmt::format("the name {} is one of covey's own ({}); choose another",
                                      in_quotes(name), joined(own_names())));
    }
  }

  equations::Quantity& quantity_of(const Definition& definition, int index) {
    return symbols_.at(definition.name).quantities.at(index);
  }

  NodeId number_from(const Definition& definition, int index) {
    return graph_.as_number(
        lowering_.lower(definition.expression, source_, definition.last.empty() ? Symbol::alone : index));
  }

  /// Arrays come second, since their ranges may use any helper and function.
  void declare_all() {
    const NodeId time = graph_.input(Node::Kind::time);
    const NodeId pi = graph_.constant(std::numbers::pi);
    for (const auto& [name, node] : {std::pair{"t", time}, {"pi", pi}, {"π", pi}})
      symbols_.emplace(name, Symbol{Symbol::Kind::number, false, {{Symbol::alone, {.node = node}}}});
    for (const Definition& definition : definitions_) {
      if (!definition.is_indexed()) declare(definition, Symbol::alone);
    }
    for (const Definition& definition : definitions_) {
      for (const Expression* expression : {&definition.first, &definition.last, &definition.expression})
        check_calls(*expression, source_);
    }
    for (const Definition& definition : definitions_) {
      if (definition.is_indexed()) declare_elements(definition);
    }
    list_states();
  }

  void declare_elements(const Definition& definition) {
    const int first = lowering_.lower_index(definition.first);
    const int last = definition.last.empty() ? first : lowering_.lower_index(definition.last);
    const auto fail = [&](const std::string& cause) { source_.fail(definition.first.front().offset, cause); };
    if (first < 0) fail(fmt::format("there is no {}[{}]: indices start at 0", definition.name, first));
    // 1..n-2 is rightly empty for n = 2.
    if (last < first - 1) fail(fmt::format("the range {}..{} runs backward", first, last));
    if (last - first >= limits::operations - std::ssize(helpers_) - std::ssize(starts_) &&
        !definition.is_state)
      fail(
          fmt::format("the range {}..{} is beyond the limit of {} helpers", first, last, limits::operations));
    for (int index = first; index <= last; ++index) declare(definition, index);
  }

  void declare(const Definition& definition, int index) {
    const auto fail = [&](const std::string& cause) { source_.fail(definition.offset, cause); };
    const std::string_view name = definition.name;
    refuse_taken_name(name, source_, definition.offset);
    if (name == "pi" || name == "π") fail("pi is built in, and cannot be defined");
    if (definition.is_start) return starts_.push_back({&definition, index});
    Symbol::Kind kind = definition.is_indexed() ? Symbol::Kind::array : Symbol::Kind::number;
    if (definition.arguments > 0) kind = Symbol::Kind::function;
    if (kind == Symbol::Kind::function && contains(equations::function_names(), name))
      fail(in_quotes(name) + " is a function of covey's own; choose another name");
    Symbol& symbol = symbols_.try_emplace(name, Symbol{kind}).first->second;
    if (symbol.kind != kind ||
        !symbol.quantities.try_emplace(index, equations::Quantity{&definition}).second) {
      fail(fmt::format("{} is defined twice; a state's start belongs among the values, or is {}(t0) = ...",
                       in_quotes(symbol.kind != kind ? name : quantity_name(name, index)),
                       quantity_name(name, index)));
    }
    if (definition.is_state && state_count_++ == limits::states)
      fail(fmt::format("this is beyond the limit of {} states", limits::states));
    if (definition.is_state || kind == Symbol::Kind::function) return;
    helpers_.emplace_back(&definition, index);
    if (kind == Symbol::Kind::number) model_.helpers_.emplace_back(name);
  }

  /// An array's states stand together, where its first line does.
  void list_states() {
    std::unordered_set<std::string_view> listed;
    for (const Definition& line : definitions_) {
      if (!line.is_state || !symbols_.contains(line.name) || !listed.insert(line.name).second) continue;
      for (auto& [index, quantity] : symbols_.at(line.name).quantities) {
        if (!quantity.definition->is_state) continue;
        quantity.node = graph_.input(Node::Kind::state, static_cast<int>(states_.size()));
        states_.emplace_back(quantity.definition, index);
        model_.layout_.states.push_back(quantity_name(line.name, index));
        model_.state_mentions_.push_back({std::nullopt, quantity.definition->offset});
      }
    }
    if (states_.empty()) source_.fail(0, "there is no state: write a line such as x' = -x");
  }

  void check_calls(const Expression& expression, const SourceText& source) const {
    for (const Term& term : expression) {
      if (term.kind != Term::Kind::call) continue;
      const auto named = symbols_.find(term.name);
      if (named == symbols_.end() || named->second.kind != Symbol::Kind::function) refuse_call(term, source);
      const int arity = named->second.quantities.at(Symbol::alone).definition->arguments;
      if (arity == term.count) continue;
      source.fail(term.offset, fmt::format("{} takes {} argument{}, not {}", term.name, arity,
                                           arity == 1 ? "" : "s", term.count));
    }
  }

  [[noreturn]] void refuse_call(const Term& term, const SourceText& source) const {
    if (term.name == "sum") source.fail(term.offset, "a sum is written sum(i in 0..9, x[i])");
    Names known = equations::function_names();
    for (const Definition& definition : definitions_) {
      if (definition.arguments > 0) known.emplace_back(definition.name);
    }
    const std::string near = near_name(term.name, known);
    source.fail(term.offset,
                fmt::format("unknown function {}; did you mean {}a product, which needs *?",
                            in_quotes(term.name), near.empty() ? "" : in_quotes(near) + ", or "));
  }

  /// Any name that no line defines is one. An array of them has the elements that lowering meets.
  void find_parameters(const Expression& expression, std::optional<std::size_t> stop) {
    std::vector<const Term*> uses;
    for (const Term& term : expression) {
      if (!term.name.empty() && term.kind != Term::Kind::call) uses.push_back(&term);
    }
    std::ranges::sort(uses, {}, &Term::offset);  // an element follows its index
    for (const Term* term : uses) {
      const Mention mention{stop, term->offset};
      const SourceText& source = model_.source_of(mention);
      const Symbol::Kind kind =
          term->kind == Term::Kind::element ? Symbol::Kind::array : Symbol::Kind::number;
      const auto [entry, is_new] = symbols_.try_emplace(term->name, Symbol{kind, true});
      if (entry->second.kind != kind) source.fail(term->offset, misuse_of(term->name, entry->second.kind));
      if (!is_new) continue;
      refuse_taken_name(term->name, source, term->offset);
      parameters_.emplace_back(term->name, mention);
      if (kind == Symbol::Kind::number) lowering_.lower({*term}, source);
    }
  }

  static std::string misuse_of(std::string_view name, Symbol::Kind kind) {
    if (kind == Symbol::Kind::number)
      return in_quotes(name) + " is one number elsewhere, and has no elements";
    if (kind == Symbol::Kind::array)
      return fmt::format("{} is an array: name an element, as in {}[0]", in_quotes(name), name);
    return fmt::format("{} is a function: call it, as in {}(x)", in_quotes(name), name);
  }

  void list_parameters() {
    equations::NodeIds nodes;
    for (const auto& [name, mention] : parameters_) {
      for (const auto& [index, quantity] : symbols_.at(name).quantities) {
        nodes.push_back(quantity.node);
        model_.layout_.parameters.push_back(quantity_name(name, index));
        model_.parameter_mentions_.push_back(mention);
      }
    }
    graph_.number_parameters(nodes);
  }

  void add_start(const Definition& definition, int index) {
    const std::string name = quantity_name(definition.name, index);
    const auto fail = [&](const std::string& cause) { source_.fail(definition.offset, cause); };
    const auto named = symbols_.find(definition.name);
    const bool is_defined = named != symbols_.end() && named->second.quantities.contains(index);
    const equations::Quantity state = is_defined ? quantity_of(definition, index) : equations::Quantity{};
    if (state.definition == nullptr || !state.definition->is_state)
      fail(in_quotes(name) + " is no state, and so has no start");
    const int position = graph_[state.node].index;
    if (model_.starts_[position] != equations::no_node) fail(in_quotes(name) + " has two starts");
    model_.starts_[position] = number_from(definition, index);
    if (graph_[model_.starts_[position]].moves)
      fail("a start is computed from parameters and numbers alone, and this uses a state or t");
    model_.layout_.derived_states.push_back(position);
  }

  void add_stop(std::size_t index) {
    const auto& [name, trigger, source] = model_.stops_[index];
    Names& names = model_.layout_.stops;
    if (index == limits::stops)
      source.fail(0, fmt::format("this is beyond the limit of {} stops", limits::stops));
    if (const std::string objection = objection_to_stop(name, names); !objection.empty())
      source.fail(0, objection);
    const Expression expression = equations::parse_expression(source);
    check_calls(expression, source);
    find_parameters(expression, index);
    const NodeId condition = lowering_.lower(expression, source);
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
  equations::Symbols symbols_;
  equations::Lowering lowering_{graph_, symbols_, source_};
  std::vector<Defined> states_, helpers_, starts_;
  std::vector<std::pair<std::string_view, Mention>> parameters_;  ///< in the order of their first use
  std::size_t state_count_ = 0;
};

Equations::Equations(SourceText source, std::vector<StopText> stops)
    : source_(std::move(source)), stops_(std::move(stops)) {
  for (StopText& stop : stops_) stop.condition.label = "stop " + in_quotes(stop.name);
  Builder(*this).build();
}

void Equations::require_values(const Names& given) const {
  const std::unordered_set<std::string_view> present(given.begin(), given.end());
  const auto has_value = [&](std::string_view name) {
    return present.contains(name) || present.contains(array_of(name));
  };
  for (std::size_t k = 0; k < layout_.parameters.size(); ++k) {
    const std::string& name = layout_.parameters[k];
    if (has_value(name)) continue;
    if (const std::string_view array = array_of(name); !array.empty()) {
      source_of(parameter_mentions_[k])
          .fail(parameter_mentions_[k].offset,
                fmt::format("{} has no value: no line defines {}, so it is an array of parameters",
                            in_quotes(name), array));
    }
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
  // An array's value is for those of its elements that have no start, and so is a mistake only if there are
  // none.
  std::unordered_set<std::string_view> arrays_in_need;
  for (std::size_t k = 0; k < layout_.states.size(); ++k) {
    if (!layout_.is_derived(k)) arrays_in_need.insert(array_of(layout_.states[k]));
  }
  for (const std::string& name : layout_.parameters) arrays_in_need.insert(array_of(name));
  for (std::size_t k = 0; k < layout_.states.size(); ++k) {
    const std::string& name = layout_.states[k];
    if (layout_.is_derived(k) &&
        (present.contains(name) || (has_value(name) && !arrays_in_need.contains(array_of(name))))) {
      source_.fail(
          state_mentions_[k].offset,
          fmt::format("the state {} has a value, and also a start {}(t0) in the equations; remove one",
                      in_quotes(name), name));
    }
    if (layout_.is_derived(k) || has_value(name)) continue;
    source_.fail(state_mentions_[k].offset,
                 fmt::format("the state {} has no initial value", in_quotes(name)));
  }
}

}  // namespace covey
