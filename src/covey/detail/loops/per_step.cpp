#include "covey/detail/loops/variants.hpp"

namespace covey::loops {

// One launch a step. The host reads the count of ended samples after each.
void per_step(Driver& driver) {
  do {
    driver.kernels().advance(driver.launch(driver.everything(), 1));
  } while (driver.keep_going());
}

}  // namespace covey::loops
