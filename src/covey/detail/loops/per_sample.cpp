#include "covey/detail/loops/variants.hpp"

namespace covey::loops {

// One launch: each sample runs to its own end, and its pack or warp waits for the slowest.
void per_sample(Driver& driver) {
  do {
    driver.kernels().advance(driver.launch(driver.everything(), driver.long_budget()));
  } while (driver.keep_going());
}

}  // namespace covey::loops
