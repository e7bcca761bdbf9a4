#pragma once

// The settings with which samples are repeated to find their errors, and those that may mend them.

#include "covey/run/repeat.hpp"

namespace covey {

/// A sample of the run, and what became of it.
struct Witness {
  std::int64_t index;
  Inputs inputs;
  SampleResult result = {};
};

double start_time(const Layout& layout, const Inputs& inputs);

/// The run's specification with some settings changed.
struct Alternative {
  RunSpec spec;
  std::string advice;  ///< as in "a smaller solver.rtol, such as 1e-08"

  /// Takes inputs as the `run` has them. A sample has status `running` if these settings cannot serve the
  /// model.
  std::vector<SampleResult> repeat(const RunSpec& run, std::vector<Inputs> samples, const Observer& observer,
                                   const std::vector<std::int64_t>& indices = {}) const;
};

/// Far more accurate than the run. A sample that the first cannot finish goes to the next.
std::vector<Alternative> finer_settings(const RunSpec& run, const std::vector<Witness>& witnesses);

/// Each takes one thing from `finer`, in the order in which a user should try them.
std::vector<Alternative> single_changes(const RunSpec& run, const Alternative& finer);

/// rodas4 at the run's tolerances, with at most so many steps.
Alternative stiff_method(const RunSpec& run, std::int64_t max_steps);

}  // namespace covey
