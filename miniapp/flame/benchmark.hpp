#pragma once

#include <optional>

#include "flame/verification.hpp"
#include "machine/power_meter.hpp"

namespace covey::flame {

/// A flame that the job's ranks have run, timed and verified.
struct Benchmark {
  Problem problem;
  RunReport loop = {};
  Survey survey = {};
  Reference reference = {};
  std::string failure = {};                 ///< of verification; empty if it passed
  std::vector<double> repeat_seconds = {};  ///< each of the slowest rank
  double seconds = 0;                       ///< of the median repeat, which the next three describe
  Work total = {};                          ///< the sums over the ranks, and the most launches of any
  std::vector<Work> ranks = {};             ///< on the root alone
  double most_busy_seconds = 0;
  std::optional<double> power = {};  ///< in watts, over all ranks
  std::optional<Picture> picture = {};

  /// In cell-steps a second. Only a verified run has one.
  std::optional<double> figure_of_merit() const;
  /// The busiest rank's time in chemistry and diffusion, over the mean.
  double imbalance() const;
  Seconds mean_seconds() const;
};

/// Collective. The power is measured only with a `meter`.
Benchmark run_benchmark(const Problem& problem, int repeats, app::PowerMeter* meter = nullptr,
                        bool takes_picture = false);

}  // namespace covey::flame
