#include "covey/run/discrepancy.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>
#include <unordered_map>

#include "covey/ensemble/schema.hpp"

namespace covey {

Yardstick::Yardstick(const RunSpec& spec) : spec_(spec) {
  const Layout& layout = spec.layout;
  std::unordered_map<std::string, std::size_t> quantities;
  std::unordered_map<std::string, std::size_t> inputs;
  for (const std::string& name : layout.value_names()) inputs.emplace(name, inputs.size());
  Schema schema = schema_of(layout, column_use::summarised);
  schema.push_back({"t", Role::time, 0, ValueType::float64});
  const auto number_of = [&](const std::string& name) {
    return quantities.emplace(name, quantities.size()).first->second;
  };
  const PeakRows rows = peak_rows_of(layout);
  const std::vector<int> reduced = layout.reduced_helpers();
  // A saved value shares its quantity with a state or an output, and so needs no row of its own.
  const auto note_peak_row = [&](std::size_t quantity, Role role, std::size_t position, int direction) {
    if (role == Role::state)
      peak_rows_.emplace_back(quantity, rows.state(static_cast<int>(position), direction));
    const std::size_t number = position - layout.events.size();
    if (role != Role::output || position < layout.events.size() || number >= layout.outputs.size()) return;
    const Output& output = layout.outputs[number];
    if (output.reduction != Reduction::integral) {
      peak_rows_.emplace_back(quantity, rows.helper(output.helper, direction));
    } else if (direction < 0) {
      peak_rows_.emplace_back(
          quantity,
          rows.integral(static_cast<int>(std::ranges::find(reduced, output.helper) - reduced.begin())));
    }
  };
  std::map<Role, std::size_t> first_of_role;
  columns_.reserve(schema.size());
  for (const SchemaColumn& column : schema) {
    first_of_role.emplace(column.role, columns_.size());
    ColumnFacts& facts = columns_.emplace_back(ColumnFacts{column.name, 0});
    if (column.role == Role::sensitivity) continue;
    const std::string quantity = column.name.substr(0, column.name.find('@'));
    facts.quantity = number_of(quantity);
    note_peak_row(facts.quantity, column.role, column.position, -1);
    facts.is_time = quantity == "t";
    // Which of two equal peaks is the higher is no matter of accuracy.
    const Reduction reduction = form_of_output(column.name).reduction;
    facts.is_compared = reduction != Reduction::t_max && reduction != Reduction::t_min;
  }
  std::size_t next = first_of_role[Role::sensitivity];
  for_each_sensitivity(layout, [&](Role role, std::size_t position, std::size_t direction) {
    ColumnFacts& facts = columns_[next++];
    facts.subject = first_of_role[role] + position;
    const ColumnFacts& subject = columns_[*facts.subject];
    facts.quantity = number_of(fmt::format("{}/{}", subject.quantity, direction));
    facts.is_compared = subject.is_compared;
    note_peak_row(facts.quantity, role, position, static_cast<int>(direction));
    if (const auto input = inputs.find(layout.sensitivities[direction]); input != inputs.end())
      facts.by_input = input->second;
  });
  quantities_ = quantities.size();
}

Yardstick::Sizes Yardstick::sizes_at_start(const Inputs& inputs) const {
  Sizes sizes(quantities_);
  for (std::size_t k = 0, input = 0; k < spec_.layout.states.size(); ++k) {
    if (!spec_.layout.is_derived(k)) sizes[k] = std::abs(inputs[input++]);
  }
  return sizes;
}

void Yardstick::include(const Inputs& inputs, const SampleResult& result, Sizes& sizes) const {
  if (!result.has_ended_well()) return;
  for (const auto& [quantity, row] : peak_rows_)
    sizes[quantity] = std::max(sizes[quantity], result.peaks.at(row));
  for (std::size_t k = 0; k < columns(); ++k) {
    const double size =
        std::abs(value(result, k) - (columns_[k].is_time ? start_time(spec_.layout, inputs) : 0));
    if (std::isfinite(size)) sizes[columns_[k].quantity] = std::max(sizes[columns_[k].quantity], size);
  }
}

double Yardstick::size(std::size_t column, const Inputs& inputs, const Sizes& sizes) const {
  const ColumnFacts& facts = columns_[column];
  if (!facts.subject) return sizes[facts.quantity];
  // Below this, doubling the input hardly changes the quantity.
  const double input = std::max(1.0, facts.by_input ? std::abs(inputs[*facts.by_input]) : 0);
  return std::max(sizes[facts.quantity], 0.1 * sizes[columns_[*facts.subject].quantity] / input);
}

double Yardstick::error(std::size_t column, const Witness& witness, const SampleResult& other,
                        const Sizes& sizes) const {
  const double apart = std::abs(value(witness.result, column) - value(other, column));
  if (!columns_[column].is_compared || !(apart > 0 && apart < HUGE_VAL)) return 0;
  return std::min(apart / size(column, witness.inputs, sizes), 1e300);
}

bool Yardstick::is_bad_sensitivity(std::size_t column, const SampleResult& result) const {
  const std::optional<std::size_t> subject = columns_[column].subject;
  return subject && std::isfinite(value(result, *subject)) && !std::isfinite(value(result, column));
}

double Yardstick::rounding(const Sizes& sizes) const {
  const double largest = std::ranges::max(std::span(sizes).first(spec_.layout.states.size()));
  return 100 * (spec_.is_float32() ? FLT_EPSILON : DBL_EPSILON) * largest;
}

double Yardstick::noise(const Sizes& sizes) const {
  return std::max(rounding(sizes), spec_.method.is_adaptive() ? spec_.method.largest_atol() : 0);
}

}  // namespace covey
