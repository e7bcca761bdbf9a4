#include "pages/sweep_curves.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

namespace covey::app {
namespace {

/// A chart has this many colours.
constexpr std::size_t most_lines = 7;

/// The line of a row is named by everything in which rows differ, except the key along the axis.
std::string line_name(const Json& row, const std::string& key) {
  std::string name = row.value("requested_variant", "") + ", " + row.value("policy", "");
  for (const auto& [other, value] : row["sweep"].items()) {
    if (other != key) name += fmt::format(", {}={}", other, value.get<std::string>());
  }
  return name;
}

double best_rate(const Curves::Series& series) {
  double best = 0;
  for (const auto& point : series.points) best = std::max(best, point.second.value);
  return best;
}

using Lines = std::map<std::string, std::map<double, Measured>>;

Curves curves_of(const std::string& key, const Lines& lines) {
  Curves curves{"Sample-steps a second, by " + key, key, {}};
  for (const auto& [name, points] : lines) {
    if (points.size() > 1) curves.series.push_back({name, points});
  }
  std::ranges::stable_sort(curves.series, std::greater(), best_rate);
  if (curves.series.size() > most_lines) {
    curves.title += fmt::format(": the fastest {} of {} lines", most_lines, curves.series.size());
    curves.series.resize(most_lines);
  }
  return curves;
}

}  // namespace

void add_sweep_curves(const std::vector<Measurements>& files, Page& page) {
  std::map<std::string, Lines> by_key;
  for (std::size_t k = 0; k < files.size(); ++k) {
    const std::string prefix = files.size() > 1 ? fmt::format("[{}] ", k + 1) : "";
    for (const Measurements::Timing& timing : files[k].timings) {
      const Json sweep = timing.row.value("sweep", Json::object());
      for (const auto& [key, text] : sweep.items()) {
        const Json value = Json::parse(text.get<std::string>(), nullptr, /*allow_exceptions=*/false);
        if (value.is_number() && value > 0)
          by_key[key][prefix + line_name(timing.row, key)].emplace(value.get<double>(),
                                                                   timing.measured_rate());
      }
    }
  }
  bool has_heading = false;
  for (const auto& [key, lines] : by_key) {
    Curves curves = curves_of(key, lines);
    if (curves.series.empty()) continue;
    if (!std::exchange(has_heading, true)) page.blocks.emplace_back(Heading{"Sweeps"});
    page.blocks.emplace_back(std::move(curves));
  }
}

}  // namespace covey::app
