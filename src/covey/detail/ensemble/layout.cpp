#include "covey/detail/ensemble/layout.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/ensemble/compatibility.hpp"
#include "covey/detail/ensemble/schema.hpp"

namespace covey {

bool Batch::contains(const Batch& other) const {
  if (other.size == 0) return true;
  if (other.first < first || other.end() > end()) return false;
  return gap == 0 || slice(position_of(other.first), other.size) == other;
}

Names Layout::value_names() const {
  Names names;
  for (std::size_t k = 0; k < states.size(); ++k) {
    if (!is_derived(k)) names.push_back(states[k]);
  }
  names.insert(names.end(), parameters.begin(), parameters.end());
  if (has_t0) names.emplace_back("t0");
  names.emplace_back(has_t_end ? "t_end" : "steps");
  return names;
}

void Layout::add_event(const EventColumns& event) {
  const bool is_taken = std::ranges::count(events, event.name, &EventColumns::name) > 0;
  std::string objection = objection_to_stop(event.name, is_taken ? Names{event.name} : stops, "an event");
  if (objection.empty()) objection = objection_to_event(event);
  if (events.size() == limits::events)
    objection = fmt::format("this is beyond the limit of {} events", limits::events);
  if (event.stop_after > 0 && stops.size() == limits::stops)
    objection = fmt::format("this is beyond the limit of {} stops", limits::stops);
  if (!objection.empty()) throw InputError(objection);
  events.push_back(event);
  if (event.stop_after > 0) stops.push_back(event.name);
}

void Layout::add_output(std::string_view text) {
  const auto [reduction, argument] = form_of_output(text);
  const auto helper = std::ranges::find(helpers, argument);
  if (helper == helpers.end()) throw InputError(unknown_name("helper", argument, helpers));
  outputs.push_back({std::string(trimmed(text)), reduction, static_cast<int>(helper - helpers.begin())});
}

int Layout::first_switch() const {
  auto count = static_cast<int>(stops.size());
  for (const EventColumns& event : events)
    count += (event.is_scheduled ? 0 : 1) - (event.stop_after > 0 ? 1 : 0);
  return count;
}

Features Layout::features() const {
  const auto ending = std::ranges::count_if(events, [](const auto& event) { return event.stop_after > 0; });
  return {static_cast<int>(std::ssize(stops) - ending),
          first_switch() + (adaptive ? switch_conditions : 0),
          adaptive ? switch_modes : 0,
          static_cast<int>(events.size()),
          static_cast<int>(helpers.size()),
          algebraic_states};
}

std::vector<int> Layout::reduced_helpers() const {
  std::set<int> reduced;
  for (const Output& output : outputs) {
    if (output.reduction != Reduction::none) reduced.insert(output.helper);
  }
  return {reduced.begin(), reduced.end()};
}

PeakRows Layout::peak_rows() const {
  return {static_cast<int>(states.size()), static_cast<int>(helpers.size()),
          static_cast<int>(reduced_helpers().size()), static_cast<int>(sensitivities.size())};
}

int Layout::peak_count() const {
  if (notes_peaks || is_refined) return peak_rows().count();
  return scales_atol || steady.exist() ? static_cast<int>(states.size()) : 0;
}

Names Layout::saved_values() const {
  Names names = states;
  for (const Output& output : outputs) {
    if (output.reduction == Reduction::none) names.push_back(output.name);
  }
  return names;
}

Names Layout::saved_names() const {
  Names names;
  const Names values = saved_values();
  names.reserve(times.size() * values.size());
  for (const double time : times) {
    const std::string suffix = own_times ? fmt::format("@row{}", time) : '@' + number_text(time);
    for (const std::string& value : values) names.push_back(value + suffix);
  }
  return names;
}

Names Layout::output_names() const {
  Names names;
  for (const EventColumns& event : events) names.push_back(fmt::format("count({})", event.name));
  for (const Output& output : outputs) names.push_back(output.name);
  for (const EventColumns& event : events) {
    for (int firing = 1; firing <= event.keep; ++firing) {
      names.push_back(fmt::format("t@{}.{}", event.name, firing));
      for (const std::string& state : states)
        names.push_back(fmt::format("{}@{}.{}", state, event.name, firing));
    }
  }
  return names;
}

std::size_t Layout::output_count() const {
  std::size_t count = outputs.size();
  for (const EventColumns& event : events) count += 1 + event.keep * (1 + states.size());
  return count;
}

Names Layout::objective_names() const {
  if (!has_loss) return {};
  Names names{loss_name};
  std::ranges::transform(gradient_inputs, std::back_inserter(names), gradient_by);
  return names;
}

Names Layout::sensitivity_names() const {
  if (sensitivities.empty()) return {};
  const std::map<Role, Names> subjects{{Role::state, states},
                                       {Role::time, {"t"}},
                                       {Role::output, output_names()},
                                       {Role::saved, saved_names()}};
  Names names;
  for_each_sensitivity(*this, [&](Role role, std::size_t position, std::size_t input) {
    names.push_back(fmt::format("d{}/d{}", subjects.at(role)[position], sensitivities[input]));
  });
  return names;
}

Names Layout::differentiable_inputs() const {
  Names inputs = states;
  inputs.insert(inputs.end(), parameters.begin(), parameters.end());
  inputs.insert(inputs.end(), {"t0", "t_end"});
  return inputs;
}

std::vector<int> Layout::sensitivity_inputs() const {
  if (sensitivities.empty()) return {};
  const Names inputs = differentiable_inputs();
  std::unordered_map<std::string_view, int> position_of;
  for (int k = 0; const std::string& name : inputs) position_of.emplace(name, k++);
  std::vector<int> positions;
  positions.reserve(sensitivities.size());
  for (const std::string& name : sensitivities) positions.push_back(position_of.at(name));
  return positions;
}

std::vector<std::int64_t> Layout::snapshot_widths(int real_bytes) const {
  std::vector<std::int64_t> widths;
  for_each_column(*this, column_use::checkpointed, [&](const ColumnKind& kind, std::size_t /*position*/) {
    widths.push_back(bytes_of(kind.type_in(real_bytes == sizeof(float))));
  });
  return widths;
}

std::string_view array_of(std::string_view name) {
  return name.ends_with(']') ? name.substr(0, name.find('[')) : "";
}

std::map<std::string, Names, std::less<>> arrays_among(const Names& names) {
  std::map<std::string, Names, std::less<>> arrays;
  for (const std::string& name : names) {
    if (const std::string_view array = array_of(name); !array.empty())
      arrays[std::string(array)].push_back(name);
  }
  return arrays;
}

Names with_elements(const Names& list, const Layout& layout) {
  if (list.empty()) return {};
  auto arrays = arrays_among(layout.states);
  arrays.merge(arrays_among(layout.parameters));
  Names names;
  for (const std::string& name : list) {
    const auto array = arrays.find(name);
    if (array == arrays.end()) {
      names.push_back(name);
    } else {
      names.insert(names.end(), array->second.begin(), array->second.end());
    }
  }
  return names;
}

const Names& own_names() {
  static const Names names{"sample", "status", "steps", "t", "t0", "t_end", "rejected", "stop"};
  return names;
}

std::string objection_to_stop(const std::string& name, const Names& earlier, std::string_view kind) {
  std::string cause;
  if (name.empty() || name == "none") cause = "results use that for a sample that did not stop";
  if (contains(earlier, name)) cause = "another has it";
  if (name != printable(name) || name.size() > limits::name_bytes)
    cause = fmt::format("a name is one line of at most {} bytes", limits::name_bytes);
  return cause.empty() ? "" : fmt::format("{} cannot have the name {}: {}", kind, in_quotes(name), cause);
}

std::string objection_to_sensitivities(const Layout& layout) {
  if (layout.sensitivities.size() * layout.states.size() > limits::sensitivities) {
    return fmt::format(
        "{} states by {} inputs are beyond the limit of {} sensitivities; take them in several runs",
        layout.states.size(), layout.sensitivities.size(), limits::sensitivities);
  }
  const Names inputs = layout.differentiable_inputs();
  const std::unordered_set<std::string_view> known(inputs.begin(), inputs.end());
  std::unordered_set<std::string_view> seen;
  for (const std::string& name : layout.sensitivities) {
    if (!known.contains(name)) return unknown_name("state or parameter", name, inputs);
    if (!seen.insert(name).second) return in_quotes(name) + " stands twice";
  }
  return "";
}

void validate(const Layout& layout) {
  if (const std::string objection = objection_to_sensitivities(layout); !objection.empty())
    throw InputError("sensitivities: " + objection);
  if (layout.adaptive && !layout.has_t_end)
    throw InputError(refusal_of(Trait::step_counts, Trait::adaptive_method));
  if (layout.times.size() > limits::saved_times) {
    throw InputError(fmt::format("{} saved times are beyond the limit of {}",
                                 count_text(std::ssize(layout.times)), count_text(limits::saved_times)));
  }
  for (std::size_t k = 0; k < layout.times.size(); ++k) {
    if (!std::isfinite(layout.times[k]) || (k > 0 && layout.times[k] <= layout.times[k - 1]))
      throw InputError(
          fmt::format("saved times are finite numbers in rising order, which {} breaks", layout.times[k]));
  }
  Names stops;
  for (const std::string& name : layout.stops) {
    if (const std::string objection = objection_to_stop(name, stops); !objection.empty())
      throw InputError(objection);
    stops.push_back(name);
  }
  std::unordered_set<std::string_view> used(own_names().begin(), own_names().end());
  for (const Names* group : {&layout.states, &layout.parameters}) {
    for (const std::string& name : *group) {
      if (!used.insert(name).second)
        throw InputError(fmt::format("a model cannot use the name {}: it is taken", in_quotes(name)));
    }
  }
  for (const Output& output : layout.outputs) {
    if (!used.insert(output.name).second)
      throw InputError(fmt::format("the output {} is a column already", in_quotes(output.name)));
  }
}

void validate(const Batch& batch) {
  if (batch.size < 0 || batch.size > limits::batch_size) {
    throw InputError(fmt::format("a batch has 0 to {} samples, not {}", limits::batch_size, batch.size));
  }
  if (batch.first < 0 || batch.first > limits::sample_index + limits::samples) {
    throw InputError(fmt::format("a sample index is 0 to {}, not {}", limits::sample_index, batch.first));
  }
  if (batch.lead < 0 || batch.lead >= batch.stripe || batch.stripe > limits::samples || batch.gap < 0 ||
      batch.gap > limits::samples / (batch.size / batch.stripe + 1) * 2) {
    throw InputError(fmt::format("a batch cannot have stripes of {} with gaps of {} and a lead of {}",
                                 batch.stripe, batch.gap, batch.lead));
  }
}

}  // namespace covey
