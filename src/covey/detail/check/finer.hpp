#pragma once

// The settings with which samples are repeated to find their errors, and those that may mend them.

#include "covey/detail/check/check_budget.hpp"

namespace covey {

/// A sample of the run, and what became of it.
struct Witness {
  std::int64_t index;
  Inputs inputs;
  SampleResult result = {};
};

/// The run's specification with some settings changed.
struct Alternative {
  RunSpec spec;
  std::string advice;  ///< as in "a smaller solver.rtol, such as 1e-08"

  /// Takes inputs as the `run` has them. A sample has status `running` if these settings cannot serve the
  /// model.
  std::vector<SampleResult> repeat(const RunSpec& run, std::vector<Inputs> samples, const Observer& observer,
                                   const RepeatOptions& options = {}) const;
  /// The same within a `share` of what the budget has left. It does not start unless that allows each sample
  /// `needed_steps`, and a sample that needs more than is allowed ends as `max_steps`.
  std::vector<SampleResult> repeat_within(CheckBudget& budget, double share, std::int64_t needed_steps,
                                          const RunSpec& run, std::vector<Inputs> samples,
                                          const Observer& observer, const RepeatOptions& options = {}) const;
};

/// Far more accurate than the run. A sample that the first cannot finish goes to the next. Under a tight
/// budget there is only one adaptive setting, which is less fine.
std::vector<Alternative> finer_settings(const RunSpec& run, const std::vector<Witness>& witnesses,
                                        bool is_tight);

/// Each takes one thing from `finer`, in the order in which a user should try them.
std::vector<Alternative> single_changes(const RunSpec& run, const Alternative& finer);

/// rodas5p at the run's tolerances, with at most so many steps.
Alternative stiff_method(const RunSpec& run, std::int64_t max_steps);

}  // namespace covey
