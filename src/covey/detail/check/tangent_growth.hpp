#pragma once

#include "covey/detail/check/discrepancy.hpp"

namespace covey {

/// Whether the flow itself magnifies a change of the start by `growth` in most of these samples, by their
/// tangents. Unlike a nudge, those are not disturbed by a change of the steps. `sizes` has an entry for each
/// sample. They are followed as far as the budget allows, and the answer is empty if that does not decide it.
std::optional<bool> tangents_grow(const RunSpec& run, const std::vector<const Witness*>& samples,
                                  const std::vector<Yardstick::Sizes>& sizes, double growth,
                                  CheckBudget& budget, const Observer& observer);

}  // namespace covey
