#pragma once

#include "engine/outcome.hpp"
#include "engine/stopwatch.hpp"

namespace covey::app {

struct Listeners {
  std::function<void(double share_done)> progress;
  /// Called on every rank while the study holds its share of a finished round.
  std::function<void(const Round&)> results;
};

/// Generates, integrates `repeats` times, verifies and summarises each round of the deck in turn. Collective.
Outcome integrate(const Deck& deck, Study& study, LoopOptions options, int repeats,
                  const Listeners& listeners = {});

/// The share of a deck that is done, at some point of one of a round's repeats.
double share_done(const Deck& deck, const Round& round, const Progress& progress, int repeat = 0,
                  int repeats = 1);

}  // namespace covey::app
