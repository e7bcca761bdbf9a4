#include "covey/detail/loops/variants.hpp"

namespace covey::loops {

// The baseline: one parallel_for over the samples, each of which runs to its end. It is in kernels/plain.hpp.
void plain(Driver& driver) {
  do {
    driver.kernels().advance_plain(driver.launch(driver.everything(), driver.long_budget()));
  } while (driver.keep_going());
}

}  // namespace covey::loops
