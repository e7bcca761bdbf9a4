#include "covey/detail/loops/variants.hpp"

namespace covey::loops {
namespace {

void advance_and_move(Driver& driver) {
  Kernels& kernels = driver.kernels();
  const Policy policy = driver.options().policy;
  Selection running = driver.everything();
  int extent = running.count;  // every running sample lies before this position
  while (true) {
    driver.advance_until_compaction(running);
    if (!driver.keep_going()) return;
    if (driver.running() <= extent / 2) {
      running = kernels.move_together(extent, driver.running(), policy);
      extent = running.count;
    } else {
      running = kernels.compact(running, driver.running(), policy);
    }
  }
}

}  // namespace

// `compacted`, and whenever half have ended the rest are moved together, so that loads are dense again.
void reordered(Driver& driver) {
  try {
    advance_and_move(driver);
  } catch (...) {
    // The observer may throw, and the planes are the caller's.
    driver.kernels().restore_order(driver.options().policy);
    throw;
  }
  driver.kernels().restore_order(driver.options().policy);
}

}  // namespace covey::loops
