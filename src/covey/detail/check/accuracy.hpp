#pragma once

#include "covey/detail/check/finer.hpp"

namespace covey {

/// What repeating some samples more finely has shown. docs/guide/accuracy.md describes it.
struct Accuracy {
  std::int64_t checked = 0;
  std::int64_t doubtful = 0;
  std::int64_t diverging = 0;  ///< of the doubtful ones, those that no setting would mend
  double worst = 0;
  std::string worst_column;
  std::int64_t worst_sample = 0;
  Names warnings;
  std::int64_t unchecked = 0;  ///< of the samples that were picked

  /// Counts and warns of samples that were picked, and whose finer repeat did not end.
  void leave_unchecked(std::int64_t count, std::int64_t first);
};

/// The first `typical` witnesses were picked without regard to their results. All must have ended well.
Accuracy check_accuracy(const RunSpec& spec, const std::vector<Witness>& witnesses, std::size_t typical,
                        CheckBudget& budget, const Observer& observer);

}  // namespace covey
