#include "engine/integrate.hpp"

#include <algorithm>

#include "cluster/job.hpp"

namespace covey::app {

double share_done(const Deck& deck, const Round& round, const Progress& progress, int repeat, int repeats) {
  const auto share = [](std::int64_t part, std::int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
  };
  const double of_round = (repeat + share(progress.sample_steps, progress.planned_steps)) / repeats;
  return share(round.samples.first - deck.samples.first, deck.samples.size) +
         of_round * share(round.samples.size, deck.samples.size);
}

Outcome integrate(const Deck& deck, Study& study, LoopOptions options, int repeats,
                  const Listeners& listeners) {
  Outcome own;
  own.repeat_seconds.resize(repeats);
  std::int64_t next = deck.samples.first;
  do {
    Stopwatch setting_up;
    const Round round = deck.round(next, deck.samples.end());
    const Batch share = round.share(world().rank());
    const Values values = deck.values_for(round);
    Study::Run run;
    RunReport report;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      study.fill(share, values);
      if (!run) run = study.plan(options).run;
      own.setup_seconds += setting_up.seconds();
      const Observer show_progress = [&](const Progress& progress) {
        listeners.progress(share_done(deck, round, progress, repeat, repeats));
        return true;
      };
      report = run(listeners.progress ? show_progress : Observer{});
      own.repeat_seconds[repeat] += report.seconds;
      setting_up = {};
    }
    own.add_batch(report, share.size, study);
    if (listeners.results) listeners.results(round);
    // The first batch's pick holds for the rest, so that the report names what ran.
    options.variant = report.variant;
    options.policy = report.policy;
    next = round.samples.end();
  } while (next < deck.samples.end());
  return own.over_all_ranks();
}

}  // namespace covey::app
