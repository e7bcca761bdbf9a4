#pragma once

#include "covey/detail/check/repeat.hpp"

namespace covey {

/// The steps that a run has taken, in all and in its longest sample that ended well.
struct RunSteps {
  std::int64_t total = 0;
  std::int64_t longest = 0;
};

/// The work that the check of accuracy may still do. It is counted in steps times their instructions, never
/// in time, so the findings are the same on any layout.
///
/// A few samples take as long as a whole bank of the longest. So a repeat is charged for at least `width`
/// samples, and a run counts likewise. The budget is a tenth of the run, or four times such a bank if that is
/// more.
class CheckBudget {
 public:
  CheckBudget(const RunSpec& run, const RunSteps& steps);

  /// The most samples for which the whole check is likely to fit.
  std::size_t most_samples() const;
  /// Whether there is too little for tolerances that are a hundred times tighter, and a second try.
  bool is_tight() const { return is_tight_; }

  /// The steps that what is left allows each of so many samples under these settings.
  std::int64_t steps_for(const RunSpec& settings, std::size_t samples) const;
  void spend(const RunSpec& settings, std::size_t samples, std::int64_t steps_of_longest);

 private:
  double work_of_step(const RunSpec& settings, std::size_t samples) const;

  std::size_t width_;
  int usual_repeats_;      ///< what a whole check costs, in runs of its samples
  double of_longest_ = 0;  ///< the work of the run's longest sample
  double left_ = 0;
  bool is_tight_ = false;
};

}  // namespace covey
