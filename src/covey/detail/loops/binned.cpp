#include "covey/detail/loops/variants.hpp"

namespace covey::loops {

// Each tile is sorted by step count, so that a pack or warp ends together.
void binned(Driver& driver) {
  do {
    driver.kernels().advance_binned(driver.launch(driver.everything(), driver.long_budget()));
  } while (driver.keep_going());
}

}  // namespace covey::loops
