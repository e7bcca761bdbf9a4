#pragma once

#include "covey/detail/check/accuracy.hpp"

namespace covey {

/// The check of a run with noise, which repeats each witness on the same path with half the step. A path
/// converges slowly and seldom matters by itself, so it looks for a shift in the means and the spreads.
Accuracy check_noisy_run(const RunSpec& spec, const std::vector<Witness>& witnesses, CheckBudget& budget,
                         const Observer& observer);

}  // namespace covey
