#include "compare/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "covey/detail/base/error.hpp"

namespace covey::app {
namespace {

Names split_values(std::string_view list) {
  Names values{""};
  int depth = 0;
  char quote = 0;
  for (const char letter : list) {
    if (quote != 0) {
      if (letter == quote) quote = 0;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if (letter == ',' && depth == 0) {
      values.emplace_back();
      continue;
    }
    values.back() += letter;
  }
  for (std::string& value : values) value = std::string(trimmed(value));
  return values;
}

}  // namespace

Sweep Sweep::parse(const std::string& text) {
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("--sweep {}: {}", in_quotes(text), cause));
  };
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw refuse("it must be KEY=a,b,c, as in loop.chunk_size=256,1024");
  Sweep sweep{std::string(trimmed(text.substr(0, equals))), split_values(text.substr(equals + 1))};
  if (contains(sweep.values, "")) throw refuse("one of its values is empty");
  return sweep;
}

std::vector<SweepPoint> points_of(const std::vector<Sweep>& sweeps) {
  constexpr std::size_t most_points = 1000;
  std::vector<SweepPoint> points{{}};
  for (const Sweep& sweep : sweeps) {
    if (std::ranges::count(sweeps, sweep.key, &Sweep::key) > 1)
      throw InputError(
          fmt::format("--sweep {} is given twice; list all its values in one", in_quotes(sweep.key)));
    if (points.size() * sweep.values.size() > most_points)
      throw InputError(
          fmt::format("--sweep: the combinations of values are beyond the limit of {}", most_points));
    std::vector<SweepPoint> longer;
    for (const SweepPoint& point : points) {
      for (const std::string& value : sweep.values)
        longer.emplace_back(point).push_back({sweep.key, value, "--sweep"});
    }
    points = std::move(longer);
  }
  return points;
}

Json point_json(const SweepPoint& point) {
  Json json = Json::object();
  for (const Override& setting : point) json[setting.key] = setting.value;
  return json;
}

std::string point_text(const SweepPoint& point) {
  std::string text;
  for (const Override& setting : point) text += printable(fmt::format(", {}={}", setting.key, setting.value));
  return text;
}

SweepColumns::SweepColumns(const std::vector<Sweep>& sweeps) {
  for (const Sweep& sweep : sweeps) {
    std::size_t& width = widths_.emplace_back(printable(sweep.key).size());
    for (const std::string& value : sweep.values) width = std::max(width, printable(value).size());
    header_ += fmt::format("{:>{}} ", printable(sweep.key), width);
  }
}

std::string SweepColumns::row(const SweepPoint& point) const {
  std::string text;
  for (std::size_t k = 0; k < point.size(); ++k)
    text += fmt::format("{:>{}} ", printable(point[k].value), widths_[k]);
  return text;
}

}  // namespace covey::app
