#pragma once

#include "card/peers.hpp"
#include "machine/nvidia_gpu.hpp"

namespace covey::app {

/// What all the cases of a card share.
struct Bench {
  const CardOptions& options;
  const Peers& peers;
  NvidiaGpu gpu;
  double bandwidth;
};

/// Checks and times every contender of a case, and returns the case's entry in the card.
Json measure_case(const Case& bench_case, const Bench& bench);

}  // namespace covey::app
