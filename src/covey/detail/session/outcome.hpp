#pragma once

#include "covey/detail/check/review.hpp"
#include "covey/detail/run/batch_runner.hpp"

namespace covey {

/// What one rank integrated in this command.
struct RankWork {
  std::int64_t samples = 0;  ///< of its own shares
  std::int64_t sample_steps = 0;
  double seconds = 0;
  std::int64_t executed_steps = 0;
  std::int64_t borrowed_samples = 0;
};

/// Adds the counts of one part of a run to those of the whole. It leaves the variant and the time alone.
void add_counts(RunReport& whole, const RunReport& part);

/// One variant and policy on a whole ensemble, or on one rank's shares of it. Counts are of one repeat.
struct Outcome {
  RunReport run;  ///< of this command, without a checkpoint's steps; `seconds` is the median of the repeats
  std::vector<double> repeat_seconds;
  double setup_seconds = 0;
  double verify_seconds = 0;
  Summary summary;
  std::optional<Verdict> verdict;
  Notables notables;
  std::optional<Findings> findings;  ///< only of a Session
  std::vector<RankWork> ranks{1};    ///< over all ranks, only the root has them
  bool has_checkpoint = false;

  /// False if verification failed: such a run has no rate.
  bool valid() const { return !verdict || verdict->passed(); }
  double rate() const { return run.seconds > 0 ? static_cast<double>(run.sample_steps) / run.seconds : 0; }
  std::int64_t resumed_steps() const { return summary.sample_steps - run.sample_steps; }
  /// The rate, if the run was verified and took any step.
  std::optional<double> figure_of_merit() const {
    const bool is_verified = verdict && verdict->passed() && verdict->checked > 0;
    return is_verified && rate() > 0 ? std::optional(rate()) : std::nullopt;
  }

  /// Adds the counts of a finished batch, which it also verifies and summarises.
  void add_batch(const RunReport& report, std::int64_t samples, BatchRunner& runner);

  /// Collective. Times and launches are the largest of any rank, the variant is each rank's own, and only the
  /// root has the subsample.
  Outcome over(const Ranks& all_ranks) const;
};

}  // namespace covey
