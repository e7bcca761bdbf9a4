#include "pages/grid_means.hpp"

#include <cmath>

namespace covey::app {

GridMeans::GridMeans(const RunSpec& deck)
    : deck_(deck), states_(std::min(deck.layout.states.size(), most_plotted_states)) {
  constexpr std::int64_t most_cells = 80;
  const Names names = deck.layout.value_names();
  for (std::size_t k = 0; k < names.size() && axes_.size() < 2; ++k) {
    const std::int64_t length = axis_length(deck.values.at(names[k]));
    if (length > 1)
      axes_.push_back({names[k], length,
                       grid_size(deck.values, std::span(names).subspan(k + 1), deck.sampling.order.subjects),
                       length});
  }
  for (Axis& axis : axes_) {
    axis.cells = std::min(axis.length, axes_.size() == 1 ? 10 * most_cells : most_cells);
    cells_ *= axis.cells;
  }
  sums_.resize(cells_ * (1 + states_));
}

bool GridMeans::take(const Round& round, BatchRunner& runner, const std::function<bool()>& /*is_wanted*/) {
  const auto add = [&](const auto& samples) {
    for (std::int64_t i = 0; i < samples.batch.size; ++i) {
      if (!enters_statistics(samples.status[i])) continue;
      std::int64_t cell = 0;
      for (const Axis& axis : axes_) cell = cell * axis.cells + axis.cell_of(samples.batch.index_at(i));
      double* sums = &sums_[cell * (1 + states_)];
      sums[0] += 1;
      for (std::size_t k = 0; k < states_; ++k) sums[1 + k] += samples.states[k][i];
    }
  };
  const std::int64_t own = round.share(deck_.ranks.rank()).size;
  const std::int64_t window = std::max<std::int64_t>((4 << 20) / deck_.sample_bytes(), 1);
  for (std::int64_t offset = 0; offset < own; offset += window)
    std::visit(add, runner.results(offset, std::min(window, own - offset)));
  return true;
}

void GridMeans::finish() {
  const auto sum = [](std::string_view lower, std::string_view upper) {
    std::string both;
    while (!lower.empty()) {
      const double total = bytes::take<double>(lower) + bytes::take<double>(upper);
      both += bytes::of(&total);
    }
    return both;
  };
  const std::string all = deck_.ranks.reduce(std::string(bytes::of(sums_.data(), sums_.size())), sum);
  std::string_view message = all;
  bytes::take(message, sums_.data(), sums_.size());
}

std::vector<MapPlot> GridMeans::plots() const {
  std::vector<MapPlot::Axis> axes;
  for (const Axis& axis : axes_) {
    const bool is_start = contains(deck_.layout.states, axis.name);
    MapPlot::Axis& shown = axes.emplace_back(MapPlot::Axis{axis.name + (is_start ? "(t0)" : ""), {}});
    const double points_in_a_cell = static_cast<double>(axis.length) / static_cast<double>(axis.cells);
    for (std::int64_t cell = 0; cell < axis.cells; ++cell) {
      const auto middle = static_cast<std::int64_t>((static_cast<double>(cell) + 0.5) * points_in_a_cell);
      shown.points.push_back(axis_point(deck_.values.at(axis.name), middle));
    }
  }
  std::vector<MapPlot> plots;
  for (std::size_t k = 0; k < states_ && has_grid(); ++k) {
    const char* prefix = std::cmp_greater(deck_.samples.size, cells_) ? "mean of " : "";
    MapPlot& plot = plots.emplace_back(MapPlot{prefix + deck_.layout.states[k], axes, {}});
    for (std::size_t at = 0; at < sums_.size(); at += 1 + states_)
      plot.values.push_back(sums_[at] > 0 ? sums_[at + 1 + k] / sums_[at] : NAN);
  }
  return plots;
}

}  // namespace covey::app
