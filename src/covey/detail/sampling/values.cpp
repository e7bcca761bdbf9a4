#include "covey/detail/sampling/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "covey/detail/base/error.hpp"

namespace covey {

std::string objection_to_ends(double first, double last) {
  return std::isfinite(last - first) ? "" : fmt::format("the range from {} to {} is not finite", first, last);
}

std::string objection_to_interval(double low, double high) {
  if (low > high) return fmt::format("the lower bound {} is above the upper bound {}", low, high);
  return objection_to_ends(low, high);
}

std::string objection_to_points(double first, double last, std::int64_t count) {
  if (count < 1) return fmt::format("the number of points is 1 or more, not {}", count);
  return objection_to_ends(first, last);
}

std::string objection_to_logarithm(std::string_view key, double least) {
  return fmt::format("{} needs bounds above 0, not {}", key, least);
}

std::string objection_to_bell(std::string_view centre_name, double centre, double deviation) {
  if (!std::isfinite(centre)) return fmt::format("the {} {} is not finite", centre_name, centre);
  if (std::isfinite(deviation) && deviation >= 0) return "";
  return fmt::format("the deviation is finite and 0 or more, not {}", deviation);
}

std::string objection_to_window(const Uniform& range, const Uniform& scores) {
  // Beyond it, the share of the bell that is left would underflow.
  constexpr double furthest_score = 30;
  if (!(range.low < range.high))
    return fmt::format("`within` needs a lower bound below its upper one, not {} and {}", range.low,
                       range.high);
  if (scores.low < furthest_score && scores.high > -furthest_score) return "";
  return fmt::format("the range from {} to {} lies over {} deviations from the centre", range.low, range.high,
                     furthest_score);
}

std::string Levels::objection() const {
  if (values.empty()) return "give at least one level";
  const auto bad = std::ranges::find_if_not(values, [](double value) { return std::isfinite(value); });
  return bad == values.end() ? "" : fmt::format("the level {} is not finite", *bad);
}

Uniform bounds_of(const Distribution& distribution) {
  return std::visit([](const auto& shape) { return shape.bounds(); }, distribution);
}

bool is_random(const Distribution& distribution) {
  return std::visit([]<class Shape>(const Shape& /*shape*/) { return requires { Shape::is_random; }; },
                    distribution);
}

std::int64_t axis_length(const Distribution& distribution) {
  const auto length = [](const auto& shape) -> std::int64_t {
    if constexpr (requires { shape.axis_length(); }) return shape.axis_length();
    return 0;
  };
  return std::visit(length, distribution);
}

double axis_point(const Distribution& axis, std::int64_t point) {
  struct AtPoint {
    std::int64_t point;
    std::int64_t point_of(std::int64_t /*count*/) const { return point; }
    static double exp(double x) { return std::exp(x); }
    static double log(double x) { return std::log(x); }
  };
  const auto value = [&]<class Shape>(const Shape& shape) -> double {
    if constexpr (std::is_same_v<Shape, Levels>) {
      return shape.values.at(point);
    } else if constexpr (requires { shape.axis_length(); }) {
      return shape.draw(AtPoint{point});
    } else {
      throw InputError("this distribution is no axis of a grid");
    }
  };
  return std::visit(value, axis);
}

std::int64_t grid_size(const Values& values, std::span<const std::string> names, std::int64_t size) {
  for (const std::string& name : names) {
    const auto value = values.find(name);
    const std::int64_t length = value != values.end() ? axis_length(value->second) : 0;
    if (length > 0) size = length > INT64_MAX / size ? INT64_MAX : size * length;
  }
  return size;
}

// Only steps and times are restricted: a NaN state is a bad sample, not bad input.
std::string objection_to(const std::string& name, const Distribution& distribution) {
  std::string objection = std::visit([](const auto& shape) { return shape.objection(); }, distribution);
  const bool is_count = name == "steps";
  if (!objection.empty() || std::holds_alternative<Column>(distribution)) return objection;
  if (!is_count && name != "t0" && name != "t_end") return "";
  // A bell is judged by its centre, since its tail below 0 counts as 0.
  double lowest = bounds_of(distribution).low;
  if (const auto* normal = std::get_if<Normal>(&distribution)) lowest = normal->mean;
  if (!std::isfinite(lowest)) return fmt::format("{} is not a finite number", lowest);
  return is_count && lowest < 0 ? fmt::format("a step count is 0 or more, not {}", lowest) : "";
}

Layout with_times(Layout layout, const Values& values) {
  layout.has_t0 = values.contains("t0");
  layout.has_t_end = values.contains("t_end");
  return layout;
}

void validate(const Values& values, const Layout& layout, const Batch& batch) {
  if (values.contains("steps") && values.contains("t_end")) throw InputError("give steps or t_end, not both");
  const Names names = layout.value_names();
  for (const auto& [name, distribution] : values) {
    if (!contains(names, name)) throw InputError(unknown_name("value", name, names));
    const auto* constant = std::get_if<Constant>(&distribution);
    if (name == "t_end" && !layout.stops.empty() && constant != nullptr && std::isinf(constant->value))
      continue;
    if (const std::string objection = objection_to(name, distribution); !objection.empty()) {
      throw InputError(fmt::format("{}: {}", name, objection));
    }
    const auto* column = std::get_if<Column>(&distribution);
    if (column != nullptr &&
        (!column->samples().contains(batch) || column->samples().size != std::ssize(*column->numbers))) {
      throw InputError(fmt::format("{}: the column has {} numbers, which are not those of samples {} to {}",
                                   name, column->numbers->size(), batch.first, batch.end() - 1));
    }
  }
  for (const std::string& name : names) {
    if (!values.contains(name)) throw InputError(fmt::format("no value is given for {}", in_quotes(name)));
  }
}

}  // namespace covey
