#pragma once

// What a refined run has to say of its accuracy.

#include "covey/detail/check/accuracy.hpp"
#include "covey/detail/statistics/notables.hpp"

namespace covey {

/// The opening of the warning.
std::string count_of_unmended(const RunSpec& spec, std::int64_t count);

/// `worst` has the inputs of the sample with the greatest error, unless the run has overwritten them. It is
/// needed only if some sample is unmended.
Accuracy accuracy_of_refined(const RunSpec& spec, const Notables& notables, std::optional<Witness> worst,
                             CheckBudget budget, const Observer& observer);

}  // namespace covey
