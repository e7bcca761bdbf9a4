#include "pages/scaling_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "output/console.hpp"

namespace covey::app {
namespace {

/// The fastest run on each number of ranks.
using Series = std::map<int, Measurements::Run>;

// By rate, not by time: the ensembles of a weak series differ a little in their mean step count.
void add_series(const std::string& title, const Series& series, Page& page) {
  const Measurements::Run& base = series.begin()->second;
  Table table{"", {"ranks", "samples", "time", "sample-steps/s", "speed-up", "efficiency"}, {}, 0};
  Curves speed_ups{"Speed-up", "ranks", {{"measured", {}}}, true, {"ideal", {}}};
  Curves efficiencies{"Efficiency, %", "ranks", {{"measured", {}}}, false, {"ideal", {}}};
  for (const auto& [ranks, run] : series) {
    const double speed_up = run.rate / base.rate;
    const double efficiency = 100 * speed_up * base.ranks / ranks;
    table.rows.push_back({count_text(ranks), count_text(run.samples),
                          seconds_text(run.seconds, run.raw_seconds), fmt::format("{:.3g}", run.rate),
                          fmt::format("{:.2f}x", speed_up), fmt::format("{:.1f}%", efficiency)});
    const double ideal = static_cast<double>(ranks) / base.ranks;
    const Measured measured = Measured::rate(speed_up, run.seconds, run.raw_seconds);
    speed_ups.series[0].points.emplace(ranks, measured);
    speed_ups.limit.points.emplace(ranks, Measured{ideal});
    efficiencies.series[0].points.emplace(ranks, measured.times(100 / ideal));
    efficiencies.limit.points.emplace(ranks, Measured{100});
  }
  page.blocks.insert(page.blocks.end(),
                     {Heading{title}, Paragraph{base.description}, table, speed_ups, efficiencies});
}

}  // namespace

std::size_t add_scaling(const std::vector<Measurements>& files, Page& page) {
  std::map<std::pair<std::string, std::string>, Series> sets;
  const auto add = [&](const std::string& title, const Measurements::Run& run) {
    Measurements::Run& best = sets[{title, run.study}].try_emplace(run.ranks, run).first->second;
    if (run.rate > best.rate) best = run;
  };
  for (const Measurements& file : files) {
    if (!file.run) continue;
    const Measurements::Run& run = *file.run;
    add(fmt::format("Strong scaling: {} samples", count_text(run.samples)), run);
    if (run.samples % run.ranks != 0) continue;
    add(fmt::format("Weak scaling: {} samples a rank", count_text(run.samples / run.ranks)), run);
  }
  std::set<std::tuple<std::string, int, std::int64_t>> shown;
  for (const auto& [key, series] : sets) {
    if (series.size() == 1) continue;
    add_series(key.first, series, page);
    for (const auto& [ranks, run] : series) shown.emplace(run.study, ranks, run.samples);
  }
  return std::ranges::count_if(files, [&](const Measurements& file) {
    return file.run && shown.contains({file.run->study, file.run->ranks, file.run->samples});
  });
}

}  // namespace covey::app
