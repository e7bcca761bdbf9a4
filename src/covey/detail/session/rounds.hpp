#pragma once

// The loop over a run's rounds: draw, integrate, verify, summarise, and hand to the sinks.

#include "covey/detail/run/sink.hpp"
#include "covey/detail/session/outcome.hpp"

namespace covey {

class Checkpoint;

struct RoundOptions {
  LoopOptions loop;
  int repeats = 1;  ///< of the integration alone
  std::function<void(double share_done)> progress = {};
  /// Asked between launches. If it says so on any rank, all stop.
  std::function<bool()> wants_stop = {};
  /// The run goes on from there, and saves every so many seconds, before it stops and at its end.
  Checkpoint* checkpoint = nullptr;
  double save_every = 300;
  std::vector<Sink*> sinks = {};  ///< they get the rounds that this call finishes
  Summary earlier_summary = {};   ///< this rank's part of what the checkpoint has finished
};

/// Collective. Empty if the run has stopped early.
std::optional<Outcome> run_rounds(const RunSpec& spec, BatchRunner& runner, const RoundOptions& options);

/// `run_rounds` for a run that nothing can stop.
Outcome integrate(const RunSpec& spec, BatchRunner& runner, const LoopOptions& loop, int repeats = 1,
                  std::function<void(double)> progress = {});

/// For RoundOptions. It may read every finished round. Collective.
Summary earlier_summary(const RunSpec& spec, BatchRunner& runner, const Checkpoint& checkpoint);

/// Puts each finished round of a checkpoint back in the runner, and calls `use`. It returns false as soon as
/// `use` does. Collective.
bool replay_rounds(const RunSpec& spec, BatchRunner& runner, const Checkpoint& checkpoint,
                   const std::function<bool(const Round&)>& use);

}  // namespace covey
