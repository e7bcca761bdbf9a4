#include "covey/detail/loops/variants.hpp"

namespace covey::loops {

// The launches of `graph`, in a loop that the device ends by itself. The host waits once, unless it is
// watched.
void graph_while(Driver& driver) {
  if (!driver.started()) driver.kernels().advance(driver.launch(driver.everything(), 0));
  do {
    driver.kernels().replay_on_device(driver.seconds_between_looks());
  } while (driver.keep_going());
}

}  // namespace covey::loops
