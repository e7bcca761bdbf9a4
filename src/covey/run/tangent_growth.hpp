#pragma once

#include "covey/run/discrepancy.hpp"

namespace covey {

/// Whether the flow itself magnifies a change of the start a millionfold in most of these samples, by their
/// tangents. Unlike a nudge, those are not disturbed by a change of the steps. `sizes` has an entry for each
/// sample. Empty if the budget has no room for it.
std::optional<bool> tangents_grow(const RunSpec& run, const std::vector<const Witness*>& samples,
                                  const std::vector<Yardstick::Sizes>& sizes, CheckBudget& budget,
                                  const Observer& observer);

}  // namespace covey
