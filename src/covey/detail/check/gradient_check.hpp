#pragma once

// The check of a gradient by the adjoint, which a Review does not see.

#include "covey/detail/check/accuracy.hpp"

namespace covey {

/// The run's method with tighter tolerances or half the step; none if its samples count their steps.
std::optional<Solver> finer_sweep(const RunSpec& spec, const CheckBudget& budget, std::size_t samples);

/// Some samples that were swept twice from the same seeds.
struct SweptTwice {
  Batch samples;
  ColumnReader read;
  std::vector<double> sizes;  ///< of each one's terms
  Names by;
  std::vector<std::vector<double>> coarse, fine;  ///< by input, and then by sample
};

/// Adds any doubt to `accuracy`.
void compare_gradients(const RunSpec& spec, const SweptTwice& swept, Accuracy& accuracy);

}  // namespace covey
