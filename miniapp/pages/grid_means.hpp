#pragma once

#include "covey/detail/run/sink.hpp"
#include "pages/page.hpp"

namespace covey::app {

/// A page has plots of this many states.
inline constexpr std::size_t most_plotted_states = 24;

/// Gathers the mean of each state over the first two axes of a run's grid. A long axis is merged into fewer
/// cells.
class GridMeans final : public Sink {
 public:
  explicit GridMeans(const RunSpec& deck);

  bool has_grid() const { return !axes_.empty(); }
  bool take(const Round& round, BatchRunner& runner, const std::function<bool()>& is_wanted) override;
  void finish() override;

  std::vector<MapPlot> plots() const;

 private:
  struct Axis {
    std::string name;
    std::int64_t length, stride, cells;

    std::int64_t cell_of(std::int64_t sample) const {
      return static_cast<std::int64_t>(static_cast<__int128_t>(sample / stride % length) * cells / length);
    }
  };

  const RunSpec& deck_;
  std::vector<Axis> axes_;
  std::size_t states_;
  std::size_t cells_ = 1;
  std::vector<double> sums_;  ///< for each cell, its count and then the sum of each state
};

}  // namespace covey::app
