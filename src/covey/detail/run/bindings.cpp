#include "covey/detail/run/bindings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/deck/short_pulses.hpp"
#include "covey/detail/deck/step_counts.hpp"
#include "covey/detail/ensemble/schema.hpp"

namespace covey {
namespace {

constexpr Uniform no_bounds{HUGE_VAL, -HUGE_VAL};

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
  Uniform bounds = no_bounds;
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

void check_array(const std::string& name, const Array& array, bool is_written, ValueType type,
                 std::int64_t samples, int device) {
  const auto fail = [&](const std::string& cause) {
    throw InputError(Extent{0, 0, &name, is_written}.text() + ' ' + cause);
  };
  if (array.type != static_cast<int>(type)) fail(fmt::format("must be of {}", name_of(type)));
  if (array.length != samples) fail(fmt::format("has {} entries for {} samples", array.length, samples));
  if (array.device != host_device && array.device != device) {
    fail(fmt::format("is on GPU {}, and this covey runs on {}", array.device,
                     device == host_device ? "the CPU" : fmt::format("GPU {}", device)));
  }
}

Extent checked_extent(const std::string& name, const Array& array, bool is_written) {
  const auto address = reinterpret_cast<std::uintptr_t>(array.data);
  const auto type = static_cast<ValueType>(array.type);
  const Extent extent{address, address + array.length * bytes_of(type), &name, is_written};
  if (array.length > 0 && (address == 0 || address % bytes_of(type) != 0))
    throw InputError(fmt::format("{} is null, or not aligned for {}", extent.text(), name_of(type)));
  return extent;
}

bool is_of_gradient(const std::string& name) {
  return name.starts_with("weight(") || name.starts_with("data(");
}

Bindings::Change change_between(const Array& earlier, const Array& later) {
  if (earlier == later) return Bindings::Change::constants;
  const bool is_alike = Array{earlier.data, later.length, later.type, later.device} == earlier;
  return is_alike ? Bindings::Change::addresses : Bindings::Change::other;
}

Bindings::Change change_between(const Input& earlier, const Input& later) {
  if (earlier.index() != later.index()) return Bindings::Change::other;
  const auto* array = std::get_if<Array>(&later);
  return array != nullptr ? change_between(std::get<Array>(earlier), *array) : Bindings::Change::constants;
}

template <class Entry>
Bindings::Change change_between(const std::map<std::string, Entry>& earlier,
                                const std::map<std::string, Entry>& later) {
  auto change = earlier.size() == later.size() ? Bindings::Change::constants : Bindings::Change::other;
  for (auto a = earlier.begin(), b = later.begin(); a != earlier.end() && b != later.end(); ++a, ++b)
    change = std::max(change,
                      a->first == b->first ? change_between(a->second, b->second) : Bindings::Change::other);
  return change;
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

bool Bindings::is_in_place(const std::string& state) const {
  const auto input = inputs.find(state);
  const auto output = outputs.find(state);
  return input != inputs.end() && output != outputs.end() && input->second == Input(output->second);
}

CallerValues Bindings::as_values(std::optional<std::int64_t> samples, const DeviceBounds& on_device) const {
  CallerValues given{{}, samples};
  for (const auto& [name, input] : inputs) {
    if (is_of_gradient(name)) continue;
    const auto* array = std::get_if<Array>(&input);
    if (array != nullptr && !given.samples) given.samples = array->length;
    const double value = array != nullptr ? 0 : std::get<double>(input);
    if (name == "steps" && !(value >= 0 && value <= limits::steps && value == std::floor(value)))
      throw InputError(
          fmt::format("steps = {}: it must be a whole number from 0 to {}", value, limits::steps));
    given.values[name] = array != nullptr ? Distribution(Column{}) : value;
  }
  // An array that cannot be read has no bounds, and `validate` refuses it.
  given.bounds = [this, on_device, length = given.samples](const std::string& name) {
    const auto& array = std::get<Array>(inputs.at(name));
    const auto address = reinterpret_cast<std::uintptr_t>(array.data);
    const auto holds = [&](ValueType type) {
      return array.type == static_cast<int>(type) && array.length == length && array.length >= 0 &&
             address != 0 && address % bytes_of(type) == 0;
    };
    if (!holds(ValueType::int32) && !holds(ValueType::float32) && !holds(ValueType::float64))
      return no_bounds;
    if (array.device == host_device) return bounds_on_host(array);
    return on_device ? on_device(array) : no_bounds;
  };
  return given;
}

Bindings::Change Bindings::change_from(const Bindings& earlier) const {
  return std::max(change_between(earlier.inputs, inputs), change_between(earlier.outputs, outputs));
}

void Bindings::take_entries_of(const Bindings& other) {
  for (auto next = other.inputs.begin(); auto& entry : inputs) entry.second = next++->second;
  for (auto next = other.outputs.begin(); auto& entry : outputs) entry.second = next++->second;
}

Uniform bounds_on_host(const Array& array) {
  const auto type = static_cast<ValueType>(array.type);
  if (type == ValueType::int32) return bounds_of_array<std::int32_t>(array);
  return type == ValueType::float32 ? bounds_of_array<float>(array) : bounds_of_array<double>(array);
}

std::optional<Names> take_new_values(const Bindings& bindings, const DeviceBounds& on_device, RunSpec& spec) {
  const CallerValues given = bindings.as_values(spec.samples.size, on_device);
  for (const auto& [name, value] : given.values) {
    const auto* constant = std::get_if<Constant>(&value);
    if (constant == nullptr) continue;
    Distribution& held = spec.values.at(name);
    if (!std::isfinite(constant->value) && constant->value != std::get<Constant>(held).value)
      return std::nullopt;
    held = value;
  }
  if (asks_for_endless_samples(given, spec)) return std::nullopt;
  std::string warning = short_pulse_warning(given, spec);
  return warning.empty() ? Names{} : Names{std::move(warning)};
}

void validate(const Bindings& bindings, const RunSpec& spec, int device, bool reverses) {
  const auto& [inputs, outputs] = bindings;
  const TypesByName known_inputs = input_types(spec, reverses);
  for (const auto& [name, input] : inputs) {
    if (!known_inputs.contains(name)) throw InputError(unknown_name("value", name, names_in(known_inputs)));
    if (const auto* array = std::get_if<Array>(&input))
      check_array(name, *array, false, known_inputs.at(name), spec.samples.size, device);
  }
  const TypesByName known_outputs = output_types(spec, reverses);
  for (const auto& [name, array] : outputs) {
    if (!known_outputs.contains(name)) {
      const std::string near = near_name(name, names_in(known_outputs));
      throw InputError(fmt::format("this run has no output {}{}", in_quotes(name),
                                   near.empty() ? "" : "; the nearest is " + in_quotes(near)));
    }
    check_array(name, array, true, known_outputs.at(name), spec.samples.size, device);
  }
  validate_memory(bindings, spec.layout);
}

void validate_memory(const Bindings& bindings, const Layout& layout) {
  std::vector<Extent> extents;
  for (const auto& [name, input] : bindings.inputs) {
    const auto* array = std::get_if<Array>(&input);
    if (array != nullptr && !(bindings.is_in_place(name) && contains(layout.states, name)))
      extents.push_back(checked_extent(name, *array, false));
  }
  for (const auto& [name, array] : bindings.outputs) extents.push_back(checked_extent(name, array, true));
  refuse_overlap(std::move(extents));
}

}  // namespace covey
