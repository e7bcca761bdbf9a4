#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <unordered_set>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/equations/equations.hpp"
#include "covey/detail/equations/lowering.hpp"
#include "covey/detail/equations/noise.hpp"
#include "covey/detail/equations/parts.hpp"
#include "covey/detail/equations/trial_builder.hpp"
#include "covey/detail/equations/unknowns.hpp"

namespace covey {

using equations::Definition;
using equations::Expression;
using equations::Node;
using equations::NodeId;
using equations::quantity_name;
using equations::Symbol;
using equations::Term;

/// Gives each name its meaning, and has the expressions lowered into the graph.
class Equations::Builder final : public equations::Scope {
 public:
  Builder(Equations& model, std::vector<Definition> definitions)
      : model_(model), graph_(model.graph_), source_(*model.source_), definitions_(std::move(definitions)) {}

  /// `trial` may be null.
  void build(equations::TrialBuilder* trial) {
    const equations::NodeIds residuals = lower_helpers_and_constraints();
    for (const auto& [definition, index] : states_) {
      const int constraint = definition->constraint;
      model_.live_.derivatives.push_back(constraint >= 0 ? residuals[constraint]
                                                         : number_from(*definition, index));
    }
    model_.live_.algebraic = model_.layout_.algebraic_states = static_cast<int>(residuals.size());
    model_.starts_.assign(states_.size(), equations::no_node);
    for (const auto& [definition, index] : starts_) add_start(*definition, index);
    std::ranges::sort(model_.layout_.derived_states);
    add_parts(model_.stops_, model_.extras_, *this, graph_, model_.live_, model_.layout_);
    const equations::SteadyBuilder steady(model_.stops_, model_.extras_, *this, graph_);
    if (trial != nullptr) trial->lower(*this, graph_, model_.layout_.states);
    // Only now, so that the parts see that a state without drift moves.
    if (lowering_.has_met_noise) take_out_noise();
    list_parameters();
    model_.origins_ = std::move(lowering_.origins);
    const equations::Draft draft{graph_, model_.live_, model_.starts_, model_.layout_};
    if (model_.extras_.own_times) equations::use_own_times(*model_.extras_.own_times, model_.layout_);
    steady.use_other_values(draft);
    steady.finish(draft, trial != nullptr ? trial->finish(draft, model_.subject_values_) : std::nullopt);
  }

  /// In place of `build`: a definition for each name that the algebraic equations determine.
  std::vector<Definition> algebraic_states() {
    const equations::NodeIds residuals = lower_helpers_and_constraints();
    equations::NodeIds guessed;
    for (const auto& [definition, index] : starts_) {
      if (is_parameter(definition->name) && symbols_.at(definition->name).quantities.contains(index))
        guessed.push_back(quantity_of(*definition, index).node);
    }
    equations::NodeIds given;
    for (const std::string& name : model_.extras_.given_names) {
      if (!symbols_.contains(name) || !is_parameter(name)) continue;
      for (const auto& [index, quantity] : symbols_.at(name).quantities) given.push_back(quantity.node);
    }
    list_parameters();
    const auto [unknowns, objection, equation, needs_given] =
        equations::unknowns_of(graph_, residuals, guessed, given, model_.layout_.parameters);
    if (!objection.empty()) source_.fail(constraints_[equation].first->offset, objection);
    std::erase_if(model_.extras_.given_names, [&, needs = needs_given](const std::string& name) {
      return !needs || !is_parameter(name);
    });
    std::vector<Definition> states;
    for (const auto& [name, mention] : parameters_) {
      for (const auto& [index, quantity] : symbols_.at(name).quantities) {
        const auto own = std::ranges::find(unknowns, quantity.node);
        if (own == unknowns.end()) continue;
        Definition& state = states.emplace_back(Definition{name, mention.offset, true});
        state.constraint = static_cast<int>(own - unknowns.begin());
        if (index != Symbol::alone)
          state.first = {{.offset = mention.offset, .number = static_cast<double>(index)}};
      }
    }
    return states;
  }

  bool is_parameter(std::string_view name) const override {
    const auto named = symbols_.find(array_of(name).empty() ? name : array_of(name));
    return named != symbols_.end() && named->second.is_parameter;
  }

  Lowered expression(const SourceText& given) override {
    const auto source = kept(given);
    const Expression expression = equations::parse_expression(*source);
    check_calls(expression, *source);
    find_parameters(expression, source);
    return {without_noise(lowering_.lower(expression, *source), *source, 0), expression.back().offset};
  }

  NodeId key_of(const RowKeys& by) override {
    if (!by.exist()) return equations::no_node;
    const SourceText name{by.parameter, {}, "by"};
    if (symbols_.contains(by.parameter) && !is_parameter(by.parameter))
      name.fail(0, "a parameter picks a sample's rows, and the equations define " + in_quotes(by.parameter));
    return expression(name).node;
  }

  equations::NodeIds assignments(const SourceText& given,
                                 const std::map<std::string, NodeId>& locals) override {
    const auto source = kept(given);
    equations::Symbols hidden;
    for (const auto& [name, node] : locals) {
      if (symbols_.contains(name) && !is_parameter(name))
        source->fail(0, fmt::format("the column {} has a name that the equations define; rename one",
                                    in_quotes(name)));
      hidden.insert(symbols_.extract(name));
      symbols_.emplace(name, Symbol{Symbol::Kind::number, false, {{Symbol::alone, {.node = node}}}});
    }
    equations::NodeIds after(states_.size(), equations::no_node);
    for (const Definition& line : equations::parse_definitions(*source)) assign(line, source, after);
    for (int k = 0; k < std::ssize(after); ++k) {
      if (after[k] == equations::no_node) after[k] = graph_.input(Node::Kind::state, k);
    }
    for (const auto& local : locals) symbols_.erase(local.first);
    symbols_.merge(hidden);
    return after;
  }

 private:
  using Defined = std::pair<const Definition*, int>;  ///< with the element's index
  using Source = std::shared_ptr<const SourceText>;

  /// Symbols refer to the text of their names.
  Source kept(const SourceText& source) {
    return sources_.emplace_back(std::make_shared<const SourceText>(source));
  }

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

  /// Returns the residuals of the algebraic equations.
  equations::NodeIds lower_helpers_and_constraints() {
    declare_all();
    for (const Definition& definition : definitions_) find_parameters(definition.expression, model_.source_);
    for (const TableText& table : model_.extras_.tables) {
      if (table.by.exist()) symbols_.at(table.name).table.emplace(graph_, table, key_of(table.by));
    }
    for (const auto& [definition, index] : helpers_)
      lowering_.lower_helper(quantity_of(*definition, index), index);
    equations::NodeIds residuals;
    for (const auto& [definition, index] : constraints_) residuals.push_back(number_from(*definition, index));
    return residuals;
  }

  void take_out_noise() {
    model_.layout_.processes = equations::split_noise(graph_, model_.live_, [&](NodeId operation) {
      const std::size_t origin = lowering_.origins.at(operation);
      source_.fail(origin != equations::Lowering::nowhere ? origin : 0,
                   "this is not linear in the noise: write each noise(k) times a factor that has no noise");
    });
    if (!constraints_.empty() && !model_.layout_.processes.empty())
      source_.fail(constraints_[0].first->offset, "no method solves algebraic equations together with noise");
  }

  NodeId without_noise(NodeId node, const SourceText& source, std::size_t offset) const {
    if (lowering_.has_met_noise && equations::has_noise(graph_, {node}))
      source.fail(offset, "this uses noise, which has no value at any one time: it can only drive a state");
    return node;
  }

  /// Arrays come second, since their ranges may use any helper and function.
  void declare_all() {
    const NodeId time = graph_.input(Node::Kind::time);
    const NodeId pi = graph_.constant(std::numbers::pi);
    for (const auto& [name, node] : {std::pair{"t", time}, {"pi", pi}, {"π", pi}})
      symbols_.emplace(name, Symbol{Symbol::Kind::number, false, {{Symbol::alone, {.node = node}}}});
    for (const TableText& table : model_.extras_.tables) declare_table(table);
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

  void declare_table(const TableText& table) {
    std::string objection = equations::objection_to_table(table);
    if (symbols_.contains(table.name)) objection = "the name is taken";
    if (!objection.empty()) throw InputError(fmt::format("table {}: {}", in_quotes(table.name), objection));
    // One that differs by sample gets its rows once the parameters are known.
    const equations::GraphTable rows(graph_, table.by.exist() ? TableText{"", {0}, {NAN}} : table);
    symbols_.emplace(table.name, Symbol{Symbol::Kind::function, false, {}, rows});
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
    if (definition.is_constraint()) {
      if (constraints_.size() == limits::algebraic_states)
        fail(fmt::format("this is beyond the limit of {} algebraic equations", limits::algebraic_states));
      return constraints_.push_back({&definition, index});
    }
    refuse_taken_name(name, source_, definition.offset);
    if (name == "pi" || name == "π") fail("pi is built in, and cannot be defined");
    if (definition.is_start) return starts_.push_back({&definition, index});
    Symbol::Kind kind = definition.is_indexed() ? Symbol::Kind::array : Symbol::Kind::number;
    if (definition.arguments > 0) kind = Symbol::Kind::function;
    if (kind == Symbol::Kind::function && equations::is_reserved_function(name))
      fail(in_quotes(name) + " is a function of covey's own; choose another name");
    Symbol& symbol = symbols_.try_emplace(name, Symbol{kind}).first->second;
    if (symbol.table) fail(in_quotes(name) + " is the name of a table too");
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
        model_.state_mentions_.push_back({model_.source_, quantity.definition->offset});
      }
    }
    if (states_.empty() && constraints_.empty())
      source_.fail(0, "there is no state: write a line such as x' = -x");
  }

  void check_calls(const Expression& expression, const SourceText& source) const {
    for (const Term& term : expression) {
      if (term.kind != Term::Kind::call) continue;
      const auto named = symbols_.find(term.name);
      const bool is_built_in = lowering_.is_built_in(term);
      if (!is_built_in && (named == symbols_.end() || named->second.kind != Symbol::Kind::function))
        refuse_call(term, source);
      const int arity = is_built_in || named->second.table
                            ? 1
                            : named->second.quantities.at(Symbol::alone).definition->arguments;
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
    for (const TableText& table : model_.extras_.tables) known.push_back(table.name);
    // NumPy spells atan as arctan.
    const std::string_view name = term.name;
    const std::string near =
        near_name(name.starts_with("arc") ? fmt::format("a{}", name.substr(3)) : std::string(name), known);
    source.fail(term.offset,
                fmt::format("unknown function {}; did you mean {}a product, which needs *?",
                            in_quotes(term.name), near.empty() ? "" : in_quotes(near) + ", or "));
  }

  /// Any name that no line defines is one. An array of them has the elements that lowering meets.
  void find_parameters(const Expression& expression, const Source& text) {
    const SourceText& source = *text;
    std::vector<const Term*> uses;
    for (const Term& term : expression) {
      if (!term.name.empty() && term.kind != Term::Kind::call) uses.push_back(&term);
    }
    std::ranges::sort(uses, {}, &Term::offset);  // an element follows its index
    for (const Term* term : uses) {
      const Symbol::Kind kind =
          term->kind == Term::Kind::element ? Symbol::Kind::array : Symbol::Kind::number;
      const auto [entry, is_new] = symbols_.try_emplace(term->name, Symbol{kind, true});
      if (entry->second.kind != kind) source.fail(term->offset, misuse_of(term->name, entry->second.kind));
      if (!is_new) continue;
      refuse_taken_name(term->name, source, term->offset);
      parameters_.emplace_back(term->name, Mention{text, term->offset});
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

  void assign(const Definition& line, const Source& source, equations::NodeIds& after) {
    const auto fail = [&](const std::string& cause) { source->fail(line.offset, cause); };
    if (line.is_state || line.is_start || line.arguments > 0 || line.is_constraint())
      fail("an event sets states, as in v = -v");
    for (const Expression* part : {&line.first, &line.last, &line.expression}) {
      check_calls(*part, *source);
      find_parameters(*part, source);
    }
    const int first = line.is_indexed() ? lowering_.lower_index(line.first, source.get()) : Symbol::alone;
    const int last = line.last.empty() ? first : lowering_.lower_index(line.last, source.get());
    const Names& states = model_.layout_.states;
    for (int index = first; index <= last; ++index) {
      const std::string name = quantity_name(line.name, index);
      const auto position = std::ranges::find(states, name) - states.begin();
      if (position == std::ssize(states)) {
        fail(fmt::format(
            "{} is no state, and an event sets only states; one that only events change has {}' = 0",
            in_quotes(name), name));
      }
      if (model_.layout_.is_algebraic(position))
        fail(in_quotes(name) + " follows from the algebraic equations, so an event cannot set it");
      if (after[position] != equations::no_node)
        fail(in_quotes(name) + " is set twice, and every right side sees the state before the event");
      after[position] = graph_.as_number(
          lowering_.lower(line.expression, *source, line.last.empty() ? Symbol::alone : index));
      without_noise(after[position], *source, line.offset);
    }
  }

  Equations& model_;
  equations::Graph& graph_;
  const SourceText& source_;
  std::vector<Definition> definitions_;
  equations::Symbols symbols_;
  equations::Lowering lowering_{graph_, symbols_, source_};
  std::vector<Source> sources_;
  std::vector<Defined> states_, helpers_, starts_, constraints_;
  std::vector<std::pair<std::string_view, Mention>> parameters_;  ///< in the order of their first use
  std::size_t state_count_ = 0;
};

void Equations::build() {
  std::vector<Definition> definitions = equations::parse_definitions(*source_);
  std::optional<equations::TrialBuilder> trial;
  if (extras_.records) trial.emplace(*extras_.records, *source_, definitions);
  if (std::ranges::any_of(definitions, &Definition::is_constraint)) {
    Equations draft = *this;
    std::ranges::move(Builder(draft, definitions).algebraic_states(), std::back_inserter(definitions));
    extras_.given_names = draft.extras_.given_names;
  } else {
    extras_.given_names.clear();
  }
  Builder(*this, std::move(definitions)).build(trial ? &*trial : nullptr);
}

}  // namespace covey
