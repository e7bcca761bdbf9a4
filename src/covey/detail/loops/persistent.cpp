#include "covey/detail/loops/variants.hpp"

namespace covey::loops {

// One launch sized to the hardware: a lane whose sample ends takes the next from a shared counter.
void persistent(Driver& driver) {
  do {
    driver.kernels().advance_persistent(driver.launch(driver.everything(), driver.long_budget()));
  } while (driver.keep_going());
}

}  // namespace covey::loops
