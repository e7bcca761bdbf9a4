#include "covey/capi/bindings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"

namespace covey::capi {
namespace {

struct ElementType {
  const char* name;
  std::uintptr_t bytes;
};

constexpr std::array<ElementType, 4> element_types{
    {{"float64", 8}, {"float32", 4}, {"int32", 4}, {"uint8", 1}}};

int type_of(const std::string& name, bool is_float32) {
  if (name == "steps" || name == "rejected") return COVEY_INT32;
  if (name == "status" || name == "stop") return COVEY_UINT8;
  return is_float32 && name != "t" && name != "t0" && name != "t_end" ? COVEY_FLOAT32 : COVEY_FLOAT64;
}

Names output_names(const Layout& layout) {
  Names names = layout.states;
  names.insert(names.end(), {"t", "steps", "status"});
  if (layout.adaptive) names.emplace_back("rejected");
  if (!layout.stops.empty()) names.emplace_back("stop");
  for (std::string& name : layout.saved_names()) names.push_back(std::move(name));
  for (std::string& name : layout.sensitivity_names()) names.push_back(std::move(name));
  return names;
}

Names gradient_output_names(const Layout& layout) {
  Names names{"steps", "status"};
  for (const Names* group : {&layout.states, &layout.parameters}) {
    for (const std::string& name : *group) names.push_back(gradient_by(name));
  }
  return names;
}

struct Extent {
  std::uintptr_t begin, end;
  const std::string* name;
  bool is_written;

  std::string text() const { return (is_written ? "output " : "input ") + in_quotes(*name); }
};

Extent checked_extent(const std::string& name, const Array& array, bool is_written,
                      const Expected& expected) {
  const auto address = reinterpret_cast<std::uintptr_t>(array.data);
  Extent extent{address, address, &name, is_written};
  const auto fail = [&](const std::string& cause) { throw InputError(extent.text() + ' ' + cause); };
  const int type = type_of(name, expected.is_float32);
  const ElementType& element = element_types.at(type);
  if (array.type != type) fail(fmt::format("must be of {}", element.name));
  if (array.length != expected.samples)
    fail(fmt::format("has {} entries for {} samples", array.length, expected.samples));
  if (array.device != COVEY_HOST && array.device != expected.device) {
    fail(fmt::format("is on GPU {}, and this covey runs on {}", array.device,
                     expected.device == COVEY_HOST ? "the CPU" : fmt::format("GPU {}", expected.device)));
  }
  if (array.length > 0 && (address == 0 || address % element.bytes != 0))
    fail(fmt::format("is null, or not aligned for {}", element.name));
  extent.end += array.length * element.bytes;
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

Names Bindings::input_names() const {
  Names names;
  for (const auto& input : inputs) names.push_back(input.first);
  return names;
}

void validate(const Bindings& bindings, const Expected& expected) {
  const Layout& layout = expected.layout;
  const auto& [inputs, outputs] = bindings;
  if (inputs.contains("steps") == inputs.contains("t_end"))
    throw InputError("a sample runs to its steps or to its t_end: give one of them");
  Names known_inputs = layout.value_names();
  if (expected.reverses) std::ranges::transform(layout.states, std::back_inserter(known_inputs), weight_of);
  std::vector<Extent> extents;
  for (const auto& [name, input] : inputs) {
    if (!contains(known_inputs, name)) throw InputError(unknown_name("value", name, known_inputs));
    if (const auto* array = std::get_if<Array>(&input)) {
      const bool is_in_place =
          contains(layout.states, name) && outputs.contains(name) && outputs.at(name) == *array;
      if (!is_in_place) extents.push_back(checked_extent(name, *array, false, expected));
    } else if (const double value = std::get<double>(input);
               name == "steps" && !(value >= 0 && value <= limits::steps && value == std::floor(value))) {
      throw InputError(
          fmt::format("steps = {}: it must be a whole number from 0 to {}", value, limits::steps));
    }
  }
  Names known_outputs = expected.reverses ? gradient_output_names(layout) : output_names(layout);
  std::ranges::sort(known_outputs);
  for (const auto& [name, array] : outputs) {
    if (!std::ranges::binary_search(known_outputs, name)) {
      throw InputError(fmt::format("this run has no output {}; the nearest is {}", in_quotes(name),
                                   in_quotes(nearest_name(name, known_outputs))));
    }
    extents.push_back(checked_extent(name, array, true, expected));
  }
  refuse_overlap(std::move(extents));
}

}  // namespace covey::capi
