#include "covey/detail/loops/variants.hpp"

namespace covey::loops {
namespace {

/// Whether the steps that lanes would spend waiting for the longest sample outweigh a sort.
bool worth_sorting(const Survey& survey) {
  constexpr std::int64_t sort_cost_in_steps = 8;
  const std::int64_t waiting = survey.longest * survey.samples - survey.total;
  return waiting > survey.total / 50 + sort_cost_in_steps * survey.samples;
}

Variant pick_variant(Kernels& kernels) {
  const int size = kernels.size();
  // If every sample has a lane from the start, the longest sets the time whatever the order.
  if (size <= busy_lanes(kernels)) return Variant::per_sample;
  if (kernels.watches_steps()) return kernels.prefers_refills() ? Variant::persistent : Variant::binned;
  // A GPU sorts in less time than the host would wait for a survey.
  if (!kernels.packed()) return Variant::binned;
  // A few samples are enough to show a spread. Only all of them can show that there is none.
  constexpr int few_samples = 256;
  if (size > few_samples && worth_sorting(kernels.survey(few_samples))) return Variant::binned;
  return worth_sorting(kernels.survey(size)) ? Variant::binned : Variant::per_sample;
}

}  // namespace

int busy_lanes(const Kernels& kernels) {
  // A GPU holds far more threads than it takes to keep its arithmetic units busy.
  constexpr int threads_held_for_each_busy = 8;
  return kernels.resident_lanes() / (kernels.packed() ? 1 : threads_held_for_each_busy);
}

LoopOptions resolve_automatic(Kernels& kernels, LoopOptions options) {
  if (options.variant == Variant::automatic) options.variant = pick_variant(kernels);
  if (options.policy == Policy::automatic) {
    // A GPU's team sorts a larger tile, in scratch memory. Elsewhere a team only adds barriers.
    options.policy = !kernels.packed() && options.variant == Variant::binned ? Policy::team : Policy::range;
  }
  return options;
}

}  // namespace covey::loops
