#include "covey/detail/loops/variants.hpp"

namespace covey::loops {

// Several steps a launch, without a trip to memory between them.
void fused(Driver& driver) {
  do {
    driver.kernels().advance(driver.launch(driver.everything(), driver.steps_per_launch()));
  } while (driver.keep_going());
}

}  // namespace covey::loops
