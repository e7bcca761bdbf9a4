#pragma once

// The order in which a sweep steps back through a run that it cannot store.

#include "covey/detail/base/space.hpp"

namespace covey::reverse {

/// Level 0 holds the states of `fan` steps in a row, level 1 those of every `fan`-th step, and so on. Each
/// level costs one more pass forward, so memory and time grow with the logarithm of the steps.
struct Checkpoints {
  static constexpr int fan_bits = 6;
  static constexpr int fan = 1 << fan_bits;

  KOKKOS_FUNCTION static constexpr int levels_for(int steps) {
    int levels = 1;
    while ((steps >>= fan_bits) > 0) ++levels;
    return levels;
  }

  /// The first slot above the levels holds the start.
  KOKKOS_FUNCTION static constexpr int start_slot(int steps) { return levels_for(steps) * fan; }
  KOKKOS_FUNCTION static constexpr int slots_for(int steps) { return start_slot(steps) + 1; }

  /// Leaves the state after `steps` in the slot that it returns. `walker` has `copy(from, to)` between slots,
  /// and `forward(first_step, count, slot, keeps_each)`, which advances a slot in place or into the next
  /// ones. Both passes end early once it `is_abandoned()`.
  template <class Walker>
  KOKKOS_FUNCTION static int go_forward(Walker& walker, int steps) {
    refill_below(walker, levels_for(steps), steps);
    return digit(steps, 0);
  }

  /// Then calls `backward(first_step, count)`, from the last steps to the first, with their states in level
  /// 0.
  template <class Walker>
  KOKKOS_FUNCTION static void go_back(Walker& walker, int steps) {
    while (steps > 0 && !walker.is_abandoned()) {
      int level = 0;
      while (digit(steps, level) == 0) ++level;
      refill_below(walker, level, steps - 1);
      const int first = (steps - 1) & -fan;
      walker.backward(first, steps - first);
      steps = first;
    }
  }

 private:
  KOKKOS_FUNCTION static int digit(std::int64_t step, int level) {
    return static_cast<int>(step >> (level * fan_bits)) & (fan - 1);
  }

  /// From the last checkpoint of `top` before a step, fills the levels below on the way to that step.
  template <class Walker>
  KOKKOS_FUNCTION static void refill_below(Walker& walker, int top, int step) {
    for (int level = top - 1; level >= 0; --level) {
      const int first_slot = level * fan;
      walker.copy(first_slot + fan + digit(step, level + 1), first_slot);
      if (level == 0) return walker.forward(step & -fan, digit(step, 0), 0, true);
      const int unit = 1 << (level * fan_bits);
      int reached = (step & -unit) - digit(step, level) * unit;
      for (int slot = first_slot + 1; slot <= first_slot + digit(step, level); ++slot) {
        walker.copy(slot - 1, slot);
        for (const int end = reached + unit; reached < end && !walker.is_abandoned(); reached += fan)
          walker.forward(reached, fan, slot, false);
      }
    }
  }
};

}  // namespace covey::reverse
