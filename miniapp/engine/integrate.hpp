#pragma once

#include <chrono>

#include "engine/study.hpp"

namespace covey::app {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// One variant and policy on a whole ensemble. Counts are of one repeat.
struct Outcome {
  RunReport run;  ///< over all batches; `seconds` is the median of the repeats
  std::vector<double> repeat_seconds;
  double setup_seconds = 0;
  double verify_seconds = 0;
  Summary summary;
  std::optional<Verdict> verdict;

  /// False if verification failed: such a run has no rate.
  bool valid() const { return !verdict || verdict->passed(); }
  double rate() const { return run.seconds > 0 ? static_cast<double>(run.sample_steps) / run.seconds : 0; }
};

struct Listeners {
  std::function<void(double share_done)> progress;
  std::function<void(std::string_view)> rows;
};

/// Generates, integrates `repeats` times, verifies and summarises each batch of the deck in turn.
Outcome integrate(const Deck& deck, Study& study, LoopOptions options, int repeats,
                  const Listeners& listeners = {});

}  // namespace covey::app
