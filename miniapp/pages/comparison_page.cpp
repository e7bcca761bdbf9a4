#include "pages/comparison_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "output/console.hpp"
#include "pages/scaling_page.hpp"
#include "pages/sweep_curves.hpp"

namespace covey::app {
namespace {

using Timing = Measurements::Timing;
using Timings = std::vector<const Timing*>;  // by file; null where one has none

/// The fastest of a file's timings that `wanted` accepts.
template <class Wanted>
Timings best_of_each(const std::vector<Measurements>& files, Wanted wanted) {
  Timings timings;
  for (const Measurements& file : files) {
    const Timing*& best = timings.emplace_back();
    for (const Timing& timing : file.timings) {
      if (wanted(timing) && (best == nullptr || timing.seconds < best->seconds)) best = &timing;
    }
  }
  return timings;
}

template <class NameOf>
Names distinct(const std::vector<Measurements>& files, NameOf name_of) {
  Names names;
  for (const Measurements& file : files) {
    for (const Timing& timing : file.timings) {
      const std::string name = name_of(timing);
      if (!name.empty() && !contains(names, name)) names.push_back(name);
    }
  }
  return names;
}

Table empty_table(const std::string& title, const std::string& first_column, std::size_t files) {
  Table table{title, {first_column}, {}};
  for (std::size_t k = 1; k <= files; ++k) {
    table.columns.push_back(fmt::format("time [{}]", k));
    if (k > 1) table.columns.push_back(fmt::format("speed [{}] / [1]", k));
  }
  return table;
}

std::string speed_text(const Timing* timing, const Timing* first) {
  if (timing == nullptr || first == nullptr || !(timing->seconds > 0)) return absent_mark;
  const char* mark = timing->is_within_noise_of(*first) ? "~" : "";
  if (!timing->difference_from(*first).empty()) mark = "!";
  return fmt::format("{}{:.2f}x", mark, first->seconds / timing->seconds);
}

void add_row(const std::string& name, const Timings& timings, Table& table, Chart& chart) {
  Names& line = table.rows.emplace_back(Names{name});
  chart.categories.push_back(name);
  for (std::size_t k = 0; k < timings.size(); ++k) {
    const Timing* timing = timings[k];
    line.push_back(timing != nullptr ? seconds_text(timing->seconds, timing->raw_seconds) : absent_mark);
    if (k > 0) line.push_back(speed_text(timing, timings[0]));
    chart.series[k].values.push_back(timing != nullptr ? std::optional(timing->measured_rate())
                                                       : std::nullopt);
  }
}

/// A table and a chart for each benchmark and size that the user's own files have.
void add_merit_comparison(const std::vector<Measurements>& files, const std::vector<Measurements>& references,
                          Page& page) {
  std::map<std::string, std::pair<Table, Chart>> by_name;
  std::map<std::string, double> first_figures;
  const auto add = [&](const std::string& label, const Measurements& file, const Merit& merit) {
    auto& [table, chart] = by_name[merit.name()];
    if (table.rows.empty()) {
      table = {merit.name(), {"", "machine"}, {}, 3};
      table.columns.insert(table.columns.end(), merit_columns.begin(), merit_columns.end());
      table.columns.emplace_back("over the first conforming row");
      chart = {fmt::format("{}: {}", merit.name(), merit.unit()),
               {},
               {{"measured, with its range", {}}},
               std::nullopt};
    }
    Names& row = table.rows.emplace_back(merit.cells());
    row.insert(row.begin(), {label, file.hardware});
    // A figure outside the rules compares with no other.
    if (!merit.broken_rules.empty()) return row.push_back(absent_mark);
    const double ratio = merit.figure / first_figures.try_emplace(merit.name(), merit.figure).first->second;
    row.push_back(ratio < 0.1 ? fmt::format("{:.2g}x", ratio) : fmt::format("{:.2f}x", ratio));
    chart.categories.push_back(label + ' ' + file.hardware);
    chart.series[0].values.emplace_back(merit.measured());
  };
  for (std::size_t k = 0; k < files.size(); ++k) {
    for (const Merit& merit : files[k].merits) add(fmt::format("[{}]", k + 1), files[k], merit);
  }
  for (const Measurements& reference : references) {
    for (const Merit& merit : reference.merits) {
      if (files.empty() || by_name.contains(merit.name())) add("reference", reference, merit);
    }
  }
  if (!by_name.empty()) page.blocks.emplace_back(Heading{"Figures of merit"});
  for (const auto& [name, blocks] : by_name) {
    page.blocks.emplace_back(blocks.first);
    if (blocks.first.rows.size() > 1) page.blocks.emplace_back(blocks.second);
  }
}

void add_warnings(const std::vector<Measurements>& files, Page& page) {
  for (const Measurements& file : files) {
    if (file.was_busy)
      page.blocks.emplace_back(
          Paragraph{"Warning: " + file.name + " was measured on a busy machine, so its times are too long."});
  }
  for (const std::string& difference : differences_in_work(files))
    page.blocks.emplace_back(Paragraph{"Warning: " + difference + '.'});
}

}  // namespace

Page comparison_page(const std::vector<Measurements>& files, const std::vector<Measurements>& references) {
  Table legend{"", {"", "file", "machine and build"}, {}, 3};
  Chart empty_chart{"Sample-steps a second", {}, {}, std::nullopt};
  for (const Measurements& file : files) {
    const std::string number = fmt::format("[{}]", legend.rows.size() + 1);
    legend.rows.push_back({number, file.name, file.machine});
    empty_chart.series.push_back({number + ' ' + std::filesystem::path(file.name).stem().string(), {}});
  }
  Table overview = empty_table("", "case", files.size());
  Chart overview_chart = empty_chart;
  Page cases;
  for (const std::string& bench_case :
       distinct(files, [](const Timing& timing) { return timing.bench_case; })) {
    const auto is_covey = [&](const Timing& timing) {
      return timing.bench_case == bench_case && !timing.contender.ends_with("(peer)");
    };
    add_row(bench_case, best_of_each(files, is_covey), overview, overview_chart);
    Table table = empty_table("", "contender", files.size());
    Chart chart = empty_chart;
    for (const std::string& contender : distinct(files, [&](const Timing& timing) {
           return timing.bench_case == bench_case ? timing.contender : "";
         })) {
      const auto is_contender = [&](const Timing& timing) {
        return timing.bench_case == bench_case && timing.contender == contender;
      };
      add_row(contender, best_of_each(files, is_contender), table, chart);
    }
    cases.blocks.insert(cases.blocks.end(), {Heading{bench_case}, chart, table});
  }
  Page page{"covey report", {}};
  if (!files.empty()) page.blocks.emplace_back(legend);
  add_warnings(files, page);
  add_merit_comparison(files, references, page);
  // Its own tables say all there is to say of a scaling study.
  if (add_scaling(files, page) == files.size() || overview.rows.empty()) return page;
  add_sweep_curves(files, page);
  if (files.size() > 1) {
    page.blocks.emplace_back(Paragraph{
        "~ marks a difference within the noise: the ranges of the raw timings overlap. A figure that was "
        "timed once has no range. ! marks different work."});
  }
  page.blocks.insert(page.blocks.end(),
                     {Heading{"covey's fastest contender in each case"}, overview, overview_chart});
  page.blocks.insert(page.blocks.end(), cases.blocks.begin(), cases.blocks.end());
  return page;
}

}  // namespace covey::app
