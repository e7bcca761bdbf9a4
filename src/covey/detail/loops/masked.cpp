#include "covey/detail/loops/variants.hpp"

namespace covey::loops {

// As array libraries do it: every sample is computed at every step, and a select holds the ended ones.
void masked(Driver& driver) {
  do {
    Launch step = driver.launch(driver.everything(), 1);
    step.holds_ended = true;
    driver.kernels().advance(step);
  } while (driver.keep_going());
}

}  // namespace covey::loops
