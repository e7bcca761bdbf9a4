#include "covey/detail/deck/distribution_forms.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace covey {
namespace {

constexpr std::size_t most_levels = 100'000;

template <class Shape>
concept Named = requires { Shape::key; };

/// Calls `visit` with a value of each kind of distribution that has a name in decks.
template <class Visit, class... Shapes>
void for_each_named(Visit visit, std::type_identity<std::variant<Shapes...>> /*list*/) {
  const auto if_named = [&]<class Shape>(const Shape& shape) {
    if constexpr (Named<Shape>) visit(shape);
  };
  (if_named(Shapes{}), ...);
}

template <class Shape>
Shape read_shape(const Section& value) {
  const std::string rule = fmt::format("it must be {}", Shape::form);
  Shape shape{};
  const toml::array* items = value.find(Shape::key)->as_array();
  std::size_t next = 0;
  const auto read = [&]<class Member>(Member& member) {
    if constexpr (std::is_same_v<Member, std::vector<double>>) {
      member = value.numbers(Shape::key, most_levels).value_or(member);
      next = member.size();
    } else {
      const toml::node* item = items != nullptr ? items->get(next++) : nullptr;
      const std::optional<double> number = item != nullptr ? as_number(*item) : std::nullopt;
      if (!number) value.fail(Shape::key, rule);
      if constexpr (std::is_integral_v<Member>) {
        const std::optional<std::int64_t> count = as_integer(*item);
        if (!count) value.fail(Shape::key, "the count of points must be a whole number");
        member = *count;
      } else {
        member = *number;
      }
    }
  };
  std::apply([&](auto&... members) { (read(members), ...); }, shape.numbers());
  if (items == nullptr || next != items->size()) value.fail(Shape::key, rule);
  return shape;
}

template <class Shape>
Distribution truncated(const Section& value, const Shape& shape) {
  const std::vector<double> ends = value.numbers("within", 2).value_or(std::vector<double>{});
  if (ends.size() != 2 || !(ends[0] < ends[1]))
    value.fail("within", "it must be two rising numbers, [low, high], of which one may be inf or -inf");
  const Uniform range{ends[0], ends[1]};
  if constexpr (requires { shape.score_of(0); }) {
    return Within<Shape>{shape, range};
  } else if constexpr (requires { shape.high - shape.low; }) {
    if (!shape.objection().empty()) return shape;
    if (range.high < shape.low || shape.high < range.low)
      value.fail("within", "it leaves nothing to draw from");
    return Shape{range.clamp(shape.low), range.clamp(shape.high)};
  } else {
    value.fail("within", "it is only for a random value");
  }
}

// JSON has no NaN or infinity.
Json number_json(double number) { return std::isfinite(number) ? Json(number) : Json(number_text(number)); }

template <Named Shape>
Json shape_json(Shape shape) {
  Json numbers =
      std::apply([](const auto&... members) { return Json::array({Json(members)...}); }, shape.numbers());
  return Json::object({{std::string(Shape::key), numbers[0].is_array() ? numbers[0] : numbers}});
}

template <class Bell>
Json shape_json(const Within<Bell>& shape) {
  Json json = shape_json(shape.bell);
  json["within"] = {number_json(shape.range.low), number_json(shape.range.high)};
  return json;
}

Json shape_json(const Constant& constant) { return number_json(constant.value); }
Json shape_json(const Column& /*column*/) { return nullptr; }
Json shape_json(const BySubject& /*values*/) { return nullptr; }

}  // namespace

Distribution read_distribution(const Section& values, const std::string& name) {
  const toml::node& node = *values.find(name);
  if (const std::optional<double> number = as_number(node)) return *number;
  constexpr const char* rule = "it must be a number, or one distribution such as { uniform = [0, 1] }";
  if (!node.is_table()) values.fail(name, rule);
  const Section value = values.section(name);
  Names known;
  for_each_named([&](const auto& shape) { known.emplace_back(shape.key); },
                 std::type_identity<Distribution>{});
  known.emplace_back("within");
  value.refuse_keys_but(known, "distribution");
  if (value.keys().size() != (value.has("within") ? 2 : 1)) values.fail(name, rule);
  Distribution distribution;
  const auto read_if_given = [&]<class Shape>(const Shape& /*kind*/) {
    if (!value.has(Shape::key)) return;
    const auto shape = read_shape<Shape>(value);
    distribution = value.has("within") ? truncated(value, shape) : shape;
  };
  for_each_named(read_if_given, std::type_identity<Distribution>{});
  return distribution;
}

Json distribution_json(const Distribution& distribution) {
  return std::visit([](const auto& shape) { return shape_json(shape); }, distribution);
}

std::vector<double> read_points(const Section& section, std::string_view key, std::size_t most) {
  if (!section.find(key)->is_table()) return section.numbers(key, most).value_or(std::vector<double>{});
  const Section table = section.section(key);
  table.refuse_keys_but({std::string(Linspace::key)}, "form");
  if (!table.has(Linspace::key))
    section.fail(key, "it must be a list, or { linspace = [first, last, count] }");
  const auto even = read_shape<Linspace>(table);
  if (const std::string objection = even.objection(); !objection.empty()) section.fail(key, objection);
  if (std::cmp_greater(even.count, most))
    section.fail(key, fmt::format("it may have at most {} points", most));
  std::vector<double> points;
  points.reserve(even.count);
  for (std::int64_t k = 0; k < even.count; ++k) {
    // 15 digits take the rounding out, so that a column is x@0.3 and not x@0.30000000000000004.
    double& point = points.emplace_back(even_point(even.first, even.last, even.count, k));
    const std::string digits = fmt::format("{:.15g}", point);
    if (k > 0 && k + 1 < even.count) std::from_chars(digits.data(), digits.data() + digits.size(), point);
  }
  return points;
}

}  // namespace covey
