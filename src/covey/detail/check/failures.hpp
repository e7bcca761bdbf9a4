#pragma once

#include "covey/detail/check/finer.hpp"

namespace covey {

inline constexpr std::array failures{Status::non_finite,   Status::step_underflow, Status::chattering,
                                     Status::inconsistent, Status::unsteady,       Status::max_steps};

/// How many samples have a status of failure, and what it means.
std::string count_of_failures(Status status, std::int64_t count, std::int64_t samples,
                              std::int64_t max_steps);

/// A sample's index and its values, as in "sample 3 (k = 0.5, x = 1)".
std::string introduction_of(const RunSpec& spec, const Witness& sample);

/// Why this sample has failed, as far as repeating it shows; empty if that shows nothing.
std::string cause_of_failure(const RunSpec& spec, const Witness& sample, const Observer& observer);

}  // namespace covey
