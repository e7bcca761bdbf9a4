#include "covey/detail/equations/parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/equations/blocks.hpp"
#include "covey/detail/equations/margins.hpp"
#include "covey/detail/equations/tokens.hpp"

namespace covey::equations {
namespace {

bool is_number(const Amount& amount) { return std::holds_alternative<double>(amount); }

/// By Batcher's network, since each sample may have another order.
void sort_nodes(Graph& graph, NodeIds& ids) {
  for (std::size_t run = 1; run < ids.size(); run *= 2) {
    for (std::size_t gap = run; gap > 0; gap /= 2) {
      for (std::size_t low = gap % run; low + gap < ids.size(); ++low) {
        if ((low - gap % run) / gap % 2 == 1 || low / (2 * run) != (low + gap) / (2 * run)) continue;
        const NodeId least = graph.plain("min", ids[low], ids[low + gap]);
        ids[low + gap] = graph.plain("max", ids[low], ids[low + gap]);
        ids[low] = least;
      }
    }
  }
}

class PartsBuilder {
 public:
  PartsBuilder(Scope& scope, Graph& graph, ModelFunctions& model, Layout& layout)
      : scope_(scope), graph_(graph), model_(model), layout_(layout), variations_(graph, model.derivatives) {}

  void add_stop(const StopText& stop) {
    if (layout_.stops.size() == limits::stops)
      stop.condition.fail(0, fmt::format("this is beyond the limit of {} stops", limits::stops));
    if (const std::string objection = objection_to_stop(stop.name, layout_.stops); !objection.empty())
      stop.condition.fail(0, objection);
    if (stop.is_steady) {
      // The kernels find a steady state by themselves, so its condition never holds.
      model_.conditions.push_back(graph_.constant(-1));
      model_.watches.conditions.push_back({Trigger::when, Form::straight});
    } else {
      watch(stop.condition, stop.trigger, "when", "a comparison is a `when`");
    }
    layout_.stops.push_back(stop.name);
  }

  void add_event(const EventText& event) {
    layout_.add_event(event.columns());
    EventNodes nodes{graph_.new_arguments(1)[0], graph_.constant(HUGE_VAL), {}};
    std::map<std::string, NodeId> locals;
    if (const auto* crossing = std::get_if<CrossingText>(&event.cause)) {
      watch(crossing->value, crossing->trigger, "as_long_as",
            R"(for x > 1, write that with direction = "rising")");
    } else if (const auto* regular = std::get_if<RegularTimes>(&event.cause)) {
      nodes.time = time_of(*regular, nodes.position);
    } else {
      const auto& list = std::get<ListedTimes>(event.cause);
      if (const std::string objection = objection_to_times(list); !objection.empty())
        throw InputError(fmt::format("event {}: {}", in_quotes(event.name), objection));
      nodes.time = std::ranges::all_of(list.times, is_number) ? tabulated_time(list, nodes.position, locals)
                                                              : computed_time(list, nodes.position);
    }
    nodes.after = scope_.assignments(event.assignments, locals);
    model_.events.push_back(std::move(nodes));
  }

  void add_output(const SourceText& source) {
    const auto [reduction, argument] = form_of_output(source.text);
    const std::string name(trimmed(source.text));
    if (layout_.outputs.size() == limits::outputs)
      source.fail(0, fmt::format("this is beyond the limit of {} outputs", limits::outputs));
    if (name != printable(name))
      source.fail(0, "an output is one line, which is also the name of its column");
    if (name.find('/') != std::string::npos)
      source.fail(0,
                  "a column with / in its name is a sensitivity; define the quotient in the equations, and "
                  "name it here");
    if (std::ranges::count(layout_.outputs, name, &Output::name) > 0)
      source.fail(0, in_quotes(name) + " stands twice");
    // Blanks in place of the rest keep the places in messages right.
    SourceText inner = source;
    inner.text = std::string(argument.data() - source.text.data(), ' ').append(argument);
    const NodeId node = graph_.as_number(scope_.expression(inner).node);
    if (reduction == Reduction::none && is_column(name, node)) return;
    // A reduction sees held switches, and a plain value must not.
    const auto [entry, is_new] =
        helpers_.try_emplace({node, reduction != Reduction::none}, model_.helpers.size());
    if (is_new) {
      model_.helpers.push_back(node);
      model_.watches.helpers.push_back(variations_[node].form);
      layout_.helpers.emplace_back(argument);
    }
    layout_.outputs.push_back({name, reduction, entry->second});
  }

 private:
  NodeId amount(const Amount& given) { return amount_of(given, scope_, graph_); }

  /// Whether results have it anyway.
  bool is_column(const std::string& name, NodeId node) const {
    return name == "t" || contains(layout_.states, name) ||
           (graph_[node].kind == Node::Kind::parameter && scope_.is_parameter(name));
  }

  void watch(const SourceText& source, Trigger trigger, std::string_view key_of_comparison,
             std::string_view advice) {
    const auto [node, offset] = scope_.expression(source);
    if (trigger == Trigger::when && !graph_[node].is_boolean)
      source.fail(
          offset,
          fmt::format("`{}` needs a comparison, such as x <= 0; a number that passes zero is a `crossing`",
                      key_of_comparison));
    if (trigger != Trigger::when && graph_[node].is_boolean)
      source.fail(offset,
                  fmt::format("`crossing` needs a number that passes zero, such as x - 1; {}", advice));
    if (const NodeId wave = zigzag_for(node); wave != no_node && trigger != Trigger::when) {
      model_.conditions.push_back(wave);
      model_.watches.conditions.push_back({Trigger::crossing, Form::any});
      return;
    }
    const Margin margin = trigger == Trigger::when ? margin_of(graph_, variations_, node)
                                                   : Margin{node, variations_[node].form};
    model_.conditions.push_back(margin.value);
    model_.watches.conditions.push_back({trigger, margin.form});
  }

  /// mod(u, p) reaches zero without ever passing it. This zigzag passes zero at the same places. `no_node` if
  /// the value is no such remainder.
  NodeId zigzag_for(NodeId value) {
    if (!graph_[value].is_any_of({"fma", "-"})) return no_node;
    for (const NodeId id : needed_for(graph_, {value}, Reach::moving_nodes)) {
      if (!graph_[id].is("floor")) continue;
      const NodeId quotient = graph_[id].operand_slots[0];
      const auto [u, period, unused] = graph_[quotient].operand_slots;
      if (!graph_[quotient].is("/") || graph_.apply(operation("mod"), {u, period, 0}) != value) continue;
      const NodeId nearest = graph_.plain("floor", graph_.plain("+", quotient, graph_.constant(0.5)));
      const NodeId distance = graph_.plain("-", u, graph_.plain("*", period, nearest));
      const NodeId half = graph_.plain("*", nearest, graph_.constant(0.5));
      const NodeId is_even = graph_.plain("==", graph_.plain("floor", half), half);
      return graph_.plain("if", is_even, distance, graph_.plain("negative", distance));
    }
    return no_node;
  }

  /// NaN unless `is_valid`, which ends the sample.
  NodeId time_within(NodeId position, NodeId count, NodeId time, NodeId is_valid) {
    const NodeId exists = graph_.plain("<", position, count);
    const NodeId valid = graph_.plain("if", exists, time, graph_.constant(HUGE_VAL));
    return graph_.plain("if", is_valid, valid, graph_.constant(NAN));
  }

  NodeId time_of(const RegularTimes& times, NodeId position) {
    const NodeId first = amount(times.first);
    const NodeId every = amount(times.every);
    const NodeId count = amount(times.count.value_or(HUGE_VAL));
    const NodeId rises = graph_.plain(">=", every, graph_.constant(0));
    const NodeId is_valid = graph_.plain("and", rises, graph_.plain("==", count, count));
    return time_within(position, count, graph_.plain("fma", position, every, first), is_valid);
  }

  NodeId tabulated_time(const ListedTimes& list, NodeId position, std::map<std::string, NodeId>& locals) {
    const auto time_in = [&](std::size_t row) { return std::get<double>(list.times[row]); };
    std::map<double, Block> blocks;
    for (auto& [key, rows] : rows_by_key(list.by, list.times.size())) {
      std::ranges::stable_sort(rows, {}, time_in);
      Block& block = blocks[key] = {static_cast<double>(rows.size())};
      for (const std::size_t row : rows) {
        block.push_back(time_in(row));
        for (const auto& column : list.columns) block.push_back(column.second[row]);
      }
    }
    const BlockNodes own = add_blocks(graph_, scope_.key_of(list.by), blocks);
    const std::size_t width = 1 + list.columns.size();
    for (std::size_t k = 0; const auto& column : list.columns)
      locals[column.first] = own.entry(graph_, position, width, ++k);
    return time_within(position, own.rows, own.entry(graph_, position, width, 0), graph_.constant(1, true));
  }

  NodeId computed_time(const ListedTimes& list, NodeId position) {
    NodeIds times;
    NodeId is_valid = graph_.constant(1, true);
    for (const Amount& time : list.times) {
      times.push_back(amount(time));
      is_valid = graph_.plain("and", is_valid, graph_.plain("==", times.back(), times.back()));
    }
    sort_nodes(graph_, times);
    NodeId time = times[0];
    for (int k = 1; k < std::ssize(times); ++k)
      time = graph_.plain("if", graph_.plain("==", position, graph_.constant(k)), times[k], time);
    return time_within(position, graph_.constant(static_cast<double>(times.size())), time, is_valid);
  }

  Scope& scope_;
  Graph& graph_;
  ModelFunctions& model_;
  Layout& layout_;
  Variations variations_;
  std::map<std::pair<NodeId, bool>, int> helpers_;
};

}  // namespace

NodeId amount_of(const Amount& given, Scope& scope, Graph& graph) {
  if (is_number(given)) return graph.constant(std::get<double>(given));
  const auto& source = std::get<SourceText>(given);
  const NodeId node = graph.as_number(scope.expression(source).node);
  if (graph[node].moves)
    source.fail(0, "this is computed from parameters and numbers alone, and uses a state or t");
  return node;
}

std::string objection_to_times(const ListedTimes& list) {
  const bool has_expressions = !std::ranges::all_of(list.times, is_number);
  const std::size_t most = has_expressions   ? limits::computed_firings
                           : list.by.exist() ? limits::sample_rows
                                             : limits::listed_firings;
  if (list.times.size() > most)
    return fmt::format("{} times are beyond the limit of {}", list.times.size(), most);
  if (has_expressions && !list.columns.empty()) return "with columns, the times are plain numbers";
  if (has_expressions && list.by.exist()) return "with `by`, the times are plain numbers";
  if (std::string objection = objection_to_keys(list.by, list.times.size()); !objection.empty())
    return objection;
  for (std::size_t row = 0; row < list.times.size(); ++row) {
    if (is_number(list.times[row]) && !std::isfinite(std::get<double>(list.times[row])))
      return fmt::format("the time in row {} is not a finite number", row + 1);
  }
  for (const auto& [name, column] : list.columns) {
    if (!is_name(name))
      return fmt::format("`do` cannot use the column {}, which is no name", in_quotes(name));
    if (column.size() != list.times.size())
      return fmt::format("the column {} has {} rows for {} times", in_quotes(name), column.size(),
                         list.times.size());
    const auto gap = std::ranges::find_if(column, [](double value) { return std::isnan(value); });
    if (gap != column.end())
      return fmt::format("the column {} has no number in row {}", in_quotes(name), gap - column.begin() + 1);
  }
  return "";
}

void add_parts(const std::vector<StopText>& stops, const ModelExtras& extras, Scope& scope, Graph& graph,
               ModelFunctions& model, Layout& layout) {
  PartsBuilder builder(scope, graph, model, layout);
  for (const StopText& stop : stops) builder.add_stop(stop);
  for (const EventText& event : extras.events) builder.add_event(event);
  for (const SourceText& output : extras.outputs) builder.add_output(output);
  if (extras.reductions_from) model.reductions_from = amount_of(*extras.reductions_from, scope, graph);
  if (extras.own_times) scope.key_of(extras.own_times->by);
}

}  // namespace covey::equations
