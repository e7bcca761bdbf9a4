#include "pages/results_page.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/ensemble/schema.hpp"
#include "pages/grid_means.hpp"

namespace covey::app {
namespace {

double number_in(const Json& value) { return value.is_number() ? value.get<double>() : NAN; }

std::string overview_of(const RunSpec& deck, const Json& report) {
  Names ends;
  for (const auto& [status, count] : report.at("status_counts").items()) {
    if (count > 0) ends.push_back(count_text(count) + ' ' + status);
  }
  return fmt::format("{} samples under {}{}{}. The checksum is {}.", count_text(deck.samples.size),
                     name_of(deck.method.scheme), ends.empty() ? "" : ": ", joined(ends),
                     report.at("checksum").get<std::string>());
}

Names row_of(const std::string& name, const Json& statistics) {
  Names row{name};
  for (const char* figure : {"mean", "standard_error", "std", "min", "max"}) {
    const double value = number_in(statistics.at(figure));
    row.push_back(std::isnan(value) ? absent_mark : fmt::format("{:.6g}", value));
  }
  return row;
}

std::vector<Json> statistics_over_time(const RunSpec& deck, const std::string& state,
                                       const StatisticsReport& statistics) {
  std::vector<Json> columns;
  columns.reserve(deck.layout.times.size());
  for (const double time : deck.layout.times)
    columns.push_back(statistics.column(state + '@' + number_text(time)));
  return columns;
}

BandPlot bands_of(const RunSpec& deck, const std::string& state, const std::vector<Json>& over_time) {
  BandPlot plot{state, deck.layout.times, deck.quantiles, {}};
  std::ranges::sort(plot.shares);
  plot.curves.resize(plot.shares.size());
  for (const Json& column : over_time) {
    const Json& quantiles = column.at("quantiles");
    for (std::size_t k = 0; k < plot.shares.size(); ++k)
      plot.curves[k].push_back(number_in(quantiles.at(number_text(plot.shares[k]))));
  }
  return plot;
}

/// Bands that have lost samples on the way look like any others, and are not of the whole ensemble.
void note_absent_samples(Page& page, const std::vector<Json>& over_time) {
  std::vector<std::int64_t> counts;
  counts.reserve(over_time.size());
  for (const Json& column : over_time) counts.push_back(column.at("count"));
  const auto [least, most] = std::ranges::minmax(counts);
  if (least == most) return;
  page.blocks.emplace_back(Paragraph{
      fmt::format("Only {} of {} samples are present at some times. The bands there are of those alone.",
                  count_text(least), count_text(most))});
}

void note_left_out(Page& page, Names names) {
  constexpr std::size_t most_named = 5;
  if (names.empty()) return;
  const std::string more =
      names.size() > most_named ? fmt::format(" and {} more", names.size() - most_named) : "";
  names.resize(std::min(names.size(), most_named));
  page.blocks.emplace_back(Paragraph{fmt::format("Not shown: {}{}.", joined(names), more)});
}

}  // namespace

Page results_page(const RunSpec& deck, const Json& report, const StatisticsReport& statistics,
                  const std::vector<MapPlot>& maps, const Names& warnings) {
  const Names saved = deck.layout.saved_values();
  Page page{deck.name, {Paragraph{overview_of(deck, report)}}};
  for (const std::string& warning : warnings)
    page.blocks.emplace_back(Paragraph{"Warning: " + warning + '.'});
  Table table{"", {"final value", "mean", "its standard error", "std", "min", "max"}, {}};
  std::vector<HistogramPlot> histograms;
  Names unplotted;
  for (const SchemaColumn& column : schema_of(deck.layout, column_use::summarised)) {
    if (column.role == Role::saved) continue;
    const Json own = statistics.column(column.name);
    table.rows.push_back(row_of(column.name, own));
    if (column.position < most_plotted_states)
      histograms.push_back({column.name, own.at("histogram").at("edges"), own.at("histogram").at("counts")});
    else
      unplotted.push_back(column.name);
  }
  page.blocks.emplace_back(table);
  page.blocks.emplace_back(Heading{"Histograms"});
  note_left_out(page, unplotted);
  page.blocks.insert(page.blocks.end(), histograms.begin(), histograms.end());
  if (!deck.layout.times.empty() && !deck.layout.own_times) {
    page.blocks.emplace_back(Heading{"Over the saved times"});
    const std::size_t shown = std::min(saved.size(), most_plotted_states);
    note_left_out(page, Names(saved.begin() + static_cast<std::ptrdiff_t>(shown), saved.end()));
    for (std::size_t k = 0; k < shown; ++k) {
      const std::vector<Json> over_time = statistics_over_time(deck, saved[k], statistics);
      if (k == 0) note_absent_samples(page, over_time);
      page.blocks.emplace_back(bands_of(deck, saved[k], over_time));
    }
  }
  if (!maps.empty()) {
    page.blocks.emplace_back(Heading{"Over the grid"});
    // The maps are of the first states, which are also the first rows of the table.
    Names unmapped;
    for (std::size_t k = maps.size(); k < table.rows.size(); ++k) unmapped.push_back(table.rows[k].front());
    note_left_out(page, unmapped);
  }
  page.blocks.insert(page.blocks.end(), maps.begin(), maps.end());
  return page;
}

}  // namespace covey::app
