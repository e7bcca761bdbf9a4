#include "covey/detail/deck/objective_keys.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/deck/distribution_forms.hpp"
#include "covey/detail/ensemble/compatibility.hpp"
#include "covey/detail/ensemble/schema.hpp"
#include "covey/detail/equations/suitability.hpp"

namespace covey {
namespace {

Names differentiable_names(const Layout& layout) {
  Names names;
  for (SchemaColumn& column : differentiable_columns(layout)) names.push_back(std::move(column.name));
  return names;
}

/// The names of one value's saved columns, in the order of the times.
Names columns_over_time(const Layout& layout, const std::string& value) {
  Names names = layout.saved_names();
  std::erase_if(names, [&](const std::string& name) { return name.substr(0, name.rfind('@')) != value; });
  return names;
}

/// A list with a number for each saved time. JSON has no NaN, so an empty text too stands for a missing one.
std::vector<double> numbers_over_time(const Section& table, const std::string& value, const Layout& layout) {
  const toml::array* list = table.find(value)->as_array();
  if (list == nullptr || list->size() != layout.times.size())
    table.fail(value,
               fmt::format("it must be a list with a number for each of the {} times", layout.times.size()));
  std::vector<double> numbers;
  for (const toml::node& node : *list) {
    const std::optional<double> number = node.value<std::string>() == "" ? NAN : as_number(node);
    if (!number || std::isinf(*number))
      table.fail(value, "each must be a finite number, or nan if it is missing");
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

void read_weights(const Entry& entry, RunSpec& spec) {
  const Section weights = entry.section.section(entry.key);
  weights.refuse_keys_but(differentiable_names(spec.layout), "result");
  for (const std::string& column : weights.keys()) {
    const double weight = spec.objective[column].weight = weights.number(column).value_or(0);
    if (!std::isfinite(weight)) weights.fail(column, "it must be finite");
  }
}

void read_data(const Entry& entry, RunSpec& spec) {
  if (spec.layout.times.empty()) entry.object("they are at the saved times, so give output.times");
  const Section data = entry.section.section(entry.key);
  data.refuse_keys_but(spec.layout.saved_values(), "saved value");
  for (const std::string& value : data.keys()) {
    const std::vector<double> numbers = numbers_over_time(data, value, spec.layout);
    for (std::size_t k = 0; const std::string& column : columns_over_time(spec.layout, value)) {
      if (!spec.objective.emplace(column, ObjectiveTerm{1, true, numbers[k++], 1}).second)
        data.fail(value, in_quotes(column) + " has a weight too; give it one of the two");
    }
  }
}

void read_sigma(const Entry& entry, RunSpec& spec) {
  const Names values = entry.section.section("data").keys();
  if (values.empty()) entry.object("it has no effect without data");
  const bool is_by_value = entry.section.find(entry.key)->is_table();
  const Section table = is_by_value ? entry.section.section(entry.key) : entry.section;
  if (is_by_value) table.refuse_keys_but(values, "value with data");
  for (const std::string& value : values) {
    const std::string key(is_by_value ? value : entry.key);
    if (!table.has(key)) table.fail_missing(key, "each value with data needs its sigma");
    const std::vector<double> sigmas =
        table.find(key)->is_array() ? numbers_over_time(table, key, spec.layout)
                                    : std::vector(spec.layout.times.size(), table.number(key).value_or(0));
    for (std::size_t k = 0; const std::string& column : columns_over_time(spec.layout, value)) {
      ObjectiveTerm& term = spec.objective.at(column);
      term.sigma = sigmas[k++];
      term.weight = 1 / (term.sigma * term.sigma);
      if (!std::isnan(term.datum) && !(term.sigma > 0 && std::isnormal(term.weight)))
        table.fail(key, "it must be above 0, and its square a finite number");
    }
  }
}

void read_gradient_inputs(const Entry& entry, RunSpec& spec) {
  const Names known = spec.layout.differentiable_inputs();
  const Names asked = with_elements(entry.section.texts(entry.key).value_or(Names{}), spec.layout);
  for (const std::string& name : asked) {
    if (!contains(known, name)) entry.object(unknown_name("input", name, known));
  }
  spec.layout.gradient_inputs = known;
  std::erase_if(spec.layout.gradient_inputs, [&](const std::string& name) { return !contains(asked, name); });
}

Json weights_json(const RunSpec& spec) {
  Json weights;
  for (const auto& [column, term] : spec.objective) {
    if (!term.has_datum) weights[column] = term.weight;
  }
  return weights;
}

Json data_json(const RunSpec& spec, double ObjectiveTerm::* member) {
  Json lists;
  for (const std::string& column : spec.objective.empty() ? Names{} : spec.layout.saved_names()) {
    const auto term = spec.objective.find(column);
    if (term == spec.objective.end() || !term->second.has_datum) continue;
    const double number = term->second.*member;
    lists[column.substr(0, column.rfind('@'))].push_back(std::isnan(number) ? Json("") : Json(number));
  }
  return lists;
}

void settle_objective(const Section& root, RunSpec& spec) {
  const Section objective = root.section("objective");
  const Section output = root.section("output");
  if (objective.has("data") && !std::ranges::is_sorted(read_points(output, "times", limits::saved_times)))
    output.fail("times", "with data they must rise, so that each datum's time is clear");
  Layout& layout = spec.layout;
  if (spec.objective.empty()) objective.fail_missing("data", "give data, or weights");
  const char* const key = objective.has("data") ? "data" : "weights";
  if (!objective.has("by")) layout.gradient_inputs = layout.parameters;
  if (contains(layout.value_names(), loss_name) || contains(layout.output_names(), loss_name))
    objective.fail(key, "its result is the column 'loss', and the model has a value of that name");
  layout.has_loss = true;
  for (const std::string& objection :
       {objection_to(Trait::gradient, spec.method, layout),
        equations::objection_to_derivatives(spec.arithmetic(), layout.gradient_inputs)}) {
    if (!objection.empty()) objective.fail(key, objection);
  }
  const std::string doubt = equations::doubt_of_gradient(spec.arithmetic(), spec.method.scheme);
  if (!doubt.empty() && !layout.gradient_inputs.empty()) spec.warnings.push_back(doubt);
}

}  // namespace covey
