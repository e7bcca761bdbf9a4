#pragma once

#include "card/gpu_monitor.hpp"
#include "card/peers.hpp"

namespace covey::app {

/// What all the cells of a card share.
struct Bench {
  const CardOptions& options;
  const Peers& peers;
  GpuMonitor gpu;
  double bandwidth;
};

/// Checks and times every arm of a cell, and returns the cell's entry in the card.
Json measure_cell(const Cell& cell, const Bench& bench);

}  // namespace covey::app
