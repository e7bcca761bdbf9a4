#include "covey/detail/loops/variants.hpp"

namespace covey::loops {

// Launches cover only an index map of the running samples: advance, scan, repeat.
void compacted(Driver& driver) {
  Selection running = driver.everything();
  while (true) {
    driver.advance_until_compaction(running);
    if (!driver.keep_going()) return;
    running = driver.kernels().compact(running, driver.running(), driver.options().policy);
  }
}

}  // namespace covey::loops
