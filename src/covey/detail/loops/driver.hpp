#pragma once

#include "covey/detail/base/stopwatch.hpp"
#include "covey/detail/loops/options.hpp"

namespace covey {

/// What a variant needs to schedule one run, or the rest of a paused one.
class Driver {
 public:
  /// `options` names a variant and a policy, not `automatic`. `earlier_steps` are those of a run taken over.
  Driver(Kernels& kernels, const LoopOptions& options, const Observer& observer, bool starts,
         std::int64_t earlier_steps);
  ~Driver();
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  Kernels& kernels() const { return kernels_; }
  const LoopOptions& options() const { return options_; }
  Selection everything() const { return {nullptr, kernels_.size()}; }

  /// Describes the next launch. The first of a run also starts the samples. Its budget is at most
  /// `long_budget`.
  Launch launch(const Selection& samples, int budget);
  bool started() const { return !starts_; }

  /// Waits for the launches so far and reads their counts. False once all samples have ended, or the
  /// observer asks for a pause.
  bool keep_going();

  /// The samples that were running at the last `keep_going`.
  int running() const { return running_; }

  /// `steps_per_launch`, or if that is adaptive, its value at this point of the run.
  int steps_per_launch() const { return steps_per_launch_; }

  /// The budget of a launch that runs samples to their ends: unlimited unless someone is watching.
  int long_budget() const;

  /// 0 unless someone is watching.
  double seconds_between_looks() const { return observer_ ? options_.seconds_between_looks : 0; }

  /// Advances the samples by `compact_every` steps, with no wait between launches.
  void advance_until_compaction(const Selection& samples);

 private:
  /// Asks the observer, unless it has said no already.
  bool is_wanted();
  /// Throws DeviceError if launches have stopped having any effect.
  void require_progress(const Tally& tally);
  void adapt_steps_per_launch(int ran);
  bool is_survey_due() const;

  Kernels& kernels_;
  const LoopOptions& options_;
  const Observer& observer_;
  bool starts_;
  int running_;
  int steps_per_launch_;
  std::int64_t earlier_steps_;
  std::int64_t planned_steps_ = -1;
  Stopwatch since_survey_;
  std::int64_t useful_steps_ = 0;
  std::int64_t progress_ = -1;
  int idle_looks_ = 0;
  bool is_paused_ = false;
};

}  // namespace covey
