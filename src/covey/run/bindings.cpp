#include "covey/run/bindings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"
#include "covey/ensemble/schema.hpp"

namespace covey {
namespace {

using TypesByName = std::map<std::string, ValueType>;

TypesByName input_types(const RunSpec& spec, bool reverses) {
  const ValueType real = kind_of(Role::state).type_in(spec.is_float32());
  TypesByName types;
  for (const std::string& name : spec.layout.value_names()) {
    types[name] = name == "t0" || name == "t_end" ? ValueType::float64 : real;
  }
  if (!spec.layout.has_t_end) types["steps"] = ValueType::int32;
  for (const SchemaColumn& column : reverses ? differentiable_columns(spec.layout) : Schema{})
    types[weight_of(column.name)] = types[data_of(column.name)] = real;
  return types;
}

TypesByName output_types(const RunSpec& spec, bool reverses) {
  TypesByName types;
  for (SchemaColumn& column : schema_of(spec.layout, column_use::result, spec.is_float32())) {
    const Role role = column.role;
    if (reverses ? role == Role::steps || role == Role::status : role != Role::index)
      types[std::move(column.name)] = column.type;
  }
  if (!reverses) return types;
  const ValueType real = types[loss_name] = kind_of(Role::state).type_in(spec.is_float32());
  for (const std::string& input : spec.layout.differentiable_inputs()) types[gradient_by(input)] = real;
  return types;
}

Names names_in(const TypesByName& types) {
  Names names;
  for (const auto& entry : types) names.push_back(entry.first);
  return names;
}

template <class T>
Uniform bounds_of_array(const Array& array) {
  Uniform bounds{HUGE_VAL, -HUGE_VAL};
  for (const double value : std::span(static_cast<const T*>(array.data), array.length))
    bounds = {std::min(bounds.low, value), std::max(bounds.high, value)};
  return bounds;
}

struct Extent {
  std::uintptr_t begin, end;
  const std::string* name;
  bool is_written;

  std::string text() const { return (is_written ? "output " : "input ") + in_quotes(*name); }
};

Extent checked_extent(const std::string& name, const Array& array, bool is_written, ValueType type,
                      std::int64_t samples, int device) {
  const auto address = reinterpret_cast<std::uintptr_t>(array.data);
  Extent extent{address, address, &name, is_written};
  const auto fail = [&](const std::string& cause) { throw InputError(extent.text() + ' ' + cause); };
  if (array.type != static_cast<int>(type)) fail(fmt::format("must be of {}", name_of(type)));
  if (array.length != samples) fail(fmt::format("has {} entries for {} samples", array.length, samples));
  if (array.device != host_device && array.device != device) {
    fail(fmt::format("is on GPU {}, and this covey runs on {}", array.device,
                     device == host_device ? "the CPU" : fmt::format("GPU {}", device)));
  }
  if (array.length > 0 && (address == 0 || address % bytes_of(type) != 0))
    fail(fmt::format("is null, or not aligned for {}", name_of(type)));
  extent.end += array.length * bytes_of(type);
  return extent;
}

void refuse_overlap(std::vector<Extent> extents) {
  std::erase_if(extents, [](const Extent& extent) { return extent.begin == extent.end; });
  std::ranges::sort(extents, {}, &Extent::begin);
  std::array<const Extent*, 2> furthest{};  // of those that are read, and of those that are written
  for (const Extent& extent : extents) {
    for (const Extent* other : furthest) {
      if (other != nullptr && other->end > extent.begin && (other->is_written || extent.is_written))
        throw InputError(fmt::format("{} and {} share memory", other->text(), extent.text()));
    }
    const Extent*& alike = furthest.at(extent.is_written ? 1 : 0);
    if (alike == nullptr || extent.end > alike->end) alike = &extent;
  }
}

}  // namespace

Schema differentiable_columns(const Layout& layout) {
  Schema schema = schema_of(layout);
  std::erase_if(schema, [&](const SchemaColumn& column) {
    if (column.role == Role::time) return layout.stops.empty();
    if (column.role != Role::output) return column.role != Role::state && column.role != Role::saved;
    return column.position < layout.events.size() ||
           column.position >= layout.events.size() + layout.outputs.size();
  });
  return schema;
}

bool Bindings::is_in_place(const std::string& state) const {
  const auto input = inputs.find(state);
  const auto output = outputs.find(state);
  return input != inputs.end() && output != outputs.end() && input->second == Input(output->second);
}

CallerValues Bindings::as_values(std::optional<std::int64_t> samples) const {
  CallerValues given{{}, samples};
  for (const auto& [name, input] : inputs) {
    if (name.starts_with("weight(") || name.starts_with("data(")) continue;
    const auto* array = std::get_if<Array>(&input);
    if (array != nullptr && !given.samples) given.samples = array->length;
    const double value = array != nullptr ? 0 : std::get<double>(input);
    if (name == "steps" && !(value >= 0 && value <= limits::steps && value == std::floor(value)))
      throw InputError(
          fmt::format("steps = {}: it must be a whole number from 0 to {}", value, limits::steps));
    given.values[name] = array != nullptr ? Distribution(Column{}) : value;
  }
  // An array that cannot be read here has no bounds. `validate` refuses it, unless it is on the GPU.
  given.bounds = [this, length = given.samples](const std::string& name) {
    const auto& array = std::get<Array>(inputs.at(name));
    const auto address = reinterpret_cast<std::uintptr_t>(array.data);
    const auto holds = [&](ValueType type) {
      return array.device == host_device && array.type == static_cast<int>(type) && array.length == length &&
             array.length >= 0 && address != 0 && address % bytes_of(type) == 0;
    };
    if (holds(ValueType::int32)) return bounds_of_array<std::int32_t>(array);
    if (holds(ValueType::float32)) return bounds_of_array<float>(array);
    return holds(ValueType::float64) ? bounds_of_array<double>(array) : Uniform{HUGE_VAL, -HUGE_VAL};
  };
  return given;
}

void validate(const Bindings& bindings, const RunSpec& spec, int device, bool reverses) {
  const auto& [inputs, outputs] = bindings;
  const TypesByName known_inputs = input_types(spec, reverses);
  std::vector<Extent> extents;
  for (const auto& [name, input] : inputs) {
    if (!known_inputs.contains(name)) throw InputError(unknown_name("value", name, names_in(known_inputs)));
    const auto* array = std::get_if<Array>(&input);
    if (array == nullptr) continue;
    if (!contains(spec.layout.states, name) || !bindings.is_in_place(name))
      extents.push_back(
          checked_extent(name, *array, false, known_inputs.at(name), spec.samples.size, device));
  }
  const TypesByName known_outputs = output_types(spec, reverses);
  for (const auto& [name, array] : outputs) {
    if (!known_outputs.contains(name)) {
      const std::string near = near_name(name, names_in(known_outputs));
      throw InputError(fmt::format("this run has no output {}{}", in_quotes(name),
                                   near.empty() ? "" : "; the nearest is " + in_quotes(near)));
    }
    extents.push_back(checked_extent(name, array, true, known_outputs.at(name), spec.samples.size, device));
  }
  refuse_overlap(std::move(extents));
}

}  // namespace covey
