#include "covey/detail/loops/variants.hpp"

namespace covey::loops {

// A block of one-step launches, recorded once. Each reads the stop guard on the device.
void record_graph(Kernels& kernels, const LoopOptions& options) {
  const Launch step{
      .samples = {nullptr, kernels.size()}, .budget = 1, .policy = options.policy, .guarded = true};
  kernels.record(step, options.launches_per_graph);
}

// The host reads the guard once a replay.
void graph(Driver& driver) {
  // The recorded launches are all alike, so the samples are started outside the graph.
  if (!driver.started()) driver.kernels().advance(driver.launch(driver.everything(), 0));
  do {
    driver.kernels().replay();
  } while (driver.keep_going());
}

}  // namespace covey::loops
