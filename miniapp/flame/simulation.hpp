#pragma once

#include <functional>
#include <vector>

#include "covey/detail/cluster/ranks.hpp"
#include "flame/block.hpp"

namespace covey::flame {

/// Where one rank's time went.
struct Seconds {
  double chemistry = 0;
  double balancing = 0;  ///< moving cells between ranks, and waiting for them
  double diffusion = 0;
  double halos = 0;  ///< with the wait for the neighbours

  double busy() const { return chemistry + diffusion; }
  double total() const { return busy() + balancing + halos; }
};

/// One rank's part in a simulation.
struct Work {
  /// These four count the chemistry of its own cells, wherever that ran.
  std::int64_t steps = 0, rejected = 0, retried = 0, failed = 0;
  std::int64_t sent = 0, received = 0;  ///< cells, over all time steps
  std::int64_t attempts_here = 0;
  std::int64_t launches = 0;
  Seconds seconds;
};

using CellState = std::array<double, state_count>;

/// How one rank's block ended. Its cells are listed with y moving fastest.
struct Solution {
  Block block;
  std::vector<CellState> states;
  std::vector<std::int32_t> costs;  ///< the steps that the chemistry attempted in the last time step
  Work work;
  RunReport loop;  ///< of the first time step, for its variant, policy and shape
};

/// Calls that come just before the first time step and just after the last.
struct AroundSteps {
  std::function<void()> before = [] {};
  std::function<void()> after = [] {};
};

/// Collective. Kokkos must be initialised.
Solution simulate(const Problem& problem, const Ranks& ranks, const AroundSteps& around = {});

/// The largest change of any element's mass fraction from that of the unburnt gas.
double element_drift(const CellState& cell);

}  // namespace covey::flame
