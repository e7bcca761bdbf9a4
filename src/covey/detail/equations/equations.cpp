#include "covey/detail/equations/equations.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "covey/detail/base/bytes.hpp"
#include "covey/detail/base/hash.hpp"
#include "covey/detail/equations/switches.hpp"

namespace covey {
namespace {

void label(SourceText& source, const std::string& text) {
  if (source.label == SourceText{}.label) source.label = text;
}

void label(Amount& amount, const std::string& text) {
  if (auto* source = std::get_if<SourceText>(&amount)) label(*source, text);
}

/// Texts that come from no deck are named by what they are.
void label_all(std::vector<StopText>& stops, ModelExtras& extras) {
  for (StopText& stop : stops) stop.condition.label = "stop " + in_quotes(stop.name);
  for (SourceText& output : extras.outputs) label(output, "output " + in_quotes(output.text));
  if (extras.reductions_from) label(*extras.reductions_from, "from");
  for (EventText& event : extras.events) {
    const std::string name = "event " + in_quotes(event.name);
    label(event.assignments, name);
    if (auto* crossing = std::get_if<CrossingText>(&event.cause)) label(crossing->value, name);
    if (auto* list = std::get_if<ListedTimes>(&event.cause)) {
      for (Amount& time : list->times) label(time, name);
    }
    if (auto* regular = std::get_if<RegularTimes>(&event.cause)) {
      label(regular->first, name);
      label(regular->every, name);
      if (regular->count) label(*regular->count, name);
    }
  }
}

std::uint64_t fingerprint_of(const equations::Graph& graph, const equations::ModelFunctions& model,
                             equations::NodeIds numbers) {
  const auto add = [&](const equations::NodeIds& more) {
    numbers.insert(numbers.end(), more.begin(), more.end());
    numbers.push_back(static_cast<int>(more.size()));
  };
  for (const auto* results : {&model.derivatives, &model.conditions, &model.helpers}) add(*results);
  for (const Watch& watch : model.watches.conditions) add({static_cast<int>(watch.trigger)});
  for (const equations::EventNodes& event : model.events) {
    add({event.time});
    add(event.after);
  }
  add({model.reductions_from, model.algebraic});
  for (const auto& [state, process, factor] : model.noise) add({state, process, factor});
  return content_hash(bytes::of(numbers.data(), numbers.size()), graph.fingerprint());
}

}  // namespace

Equations::Equations(SourceText source, std::vector<StopText> stops, ModelExtras extras)
    : source_(std::make_shared<const SourceText>(std::move(source))),
      stops_(std::move(stops)),
      extras_(std::move(extras)) {
  label_all(stops_, extras_);
  build();
  graph_.close_numbers();
  held_ = with_held_switches(graph_, live_, layout_.reduced_helpers());
  layout_.switch_conditions = static_cast<int>(held_.conditions.size() - live_.conditions.size());
  layout_.switch_modes = static_cast<int>(held_.modes.size());
  take_fingerprint();
}

void Equations::take_fingerprint() {
  equations::NodeIds sizes = starts_;
  sizes.insert(sizes.end(), {layout_.features().stops, static_cast<int>(layout_.stops.size()),
                             layout_.switch_conditions, int{is_recorded_}, layout_.steady.inputs()});
  for (const Watch& watch : live_.watches.conditions) sizes.push_back(static_cast<int>(watch.form));
  fingerprint_ = fingerprint_of(graph_, live_, sizes);
}

std::pair<std::string, std::string> Equations::origin_of(equations::NodeId node) const {
  const std::string_view all = text();
  if (node >= std::ssize(origins_) || origins_[node] >= all.size()) return {};
  const std::size_t offset = origins_[node];
  const std::size_t first = all.find_last_of(";\n", offset) + 1;
  return {source_->place(offset),
          std::string(trimmed(all.substr(first, all.find_first_of(";#\n", offset) - first)))};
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
      parameter_mentions_[k].fail(fmt::format(
          "{} has no value: no line defines {}, so it is an array of parameters", in_quotes(name), array));
    }
    Names known = given;
    known.insert(known.end(), layout_.states.begin(), layout_.states.end());
    known.insert(known.end(), helpers_.begin(), helpers_.end());
    const std::string near = near_name(name, known);
    parameter_mentions_[k].fail(fmt::format("unknown name {}: it is no state or helper, and has no value{}",
                                            in_quotes(name),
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
      state_mentions_[k].fail(
          fmt::format("the state {} has a value, and also a start {}(t0) in the equations; remove one",
                      in_quotes(name), name));
    }
    if (layout_.is_derived(k) || layout_.is_algebraic(k) || has_value(name)) continue;
    state_mentions_[k].fail(fmt::format("the state {} has no initial value", in_quotes(name)));
  }
}

}  // namespace covey
