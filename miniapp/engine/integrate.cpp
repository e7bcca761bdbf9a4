#include "engine/integrate.hpp"

#include <algorithm>

namespace covey::app {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// Reports a launch's progress as a share of the whole command, of which this run is `done..done + part`.
Observer observer_for(const Listeners& listeners, double done, double part) {
  if (!listeners.progress) return {};
  return [&listeners, done, part](const Progress& progress) {
    const auto planned = static_cast<double>(std::max<std::int64_t>(progress.planned_steps, 1));
    listeners.progress(done + part * static_cast<double>(progress.sample_steps) / planned);
    return true;
  };
}

void add_results(Study& study, const RunReport& report, const Listeners& listeners, Outcome& outcome) {
  outcome.run.variant = report.variant;
  outcome.run.policy = report.policy;
  outcome.run.sample_steps += report.sample_steps;
  outcome.run.executed_steps += report.executed_steps;
  outcome.run.launches += report.launches;
  const Stopwatch verifying;
  if (const std::optional<Verdict> verdict = study.verify()) {
    outcome.verdict = outcome.verdict.value_or(Verdict{}) += *verdict;
  }
  outcome.verify_seconds += verifying.seconds();
  outcome.summary += study.summarize();
  if (listeners.rows && outcome.valid()) study.write_rows(listeners.rows);
}

}  // namespace

Outcome integrate(const Deck& deck, Study& study, LoopOptions options, int repeats,
                  const Listeners& listeners) {
  Outcome outcome;
  outcome.repeat_seconds.resize(repeats);
  const auto all = static_cast<double>(std::max<std::int64_t>(deck.samples.size, 1));
  std::int64_t done = 0;
  do {
    const Batch batch{deck.samples.first + done, std::min(deck.batch_size, deck.samples.size - done)};
    const double part = static_cast<double>(batch.size) / all / repeats;
    Study::Run run;
    RunReport report;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      const Stopwatch setting_up;
      study.fill(batch);
      if (!run) run = study.plan(options);
      outcome.setup_seconds += setting_up.seconds();
      report = run(observer_for(listeners, static_cast<double>(done) / all + repeat * part, part));
      outcome.repeat_seconds[repeat] += report.seconds;
    }
    add_results(study, report, listeners, outcome);
    // The first batch's pick holds for the rest, so that the report names what ran.
    options.variant = report.variant;
    options.policy = report.policy;
    done += batch.size;
  } while (done < deck.samples.size);
  outcome.run.complete = true;
  outcome.run.seconds = median(outcome.repeat_seconds);
  return outcome;
}

}  // namespace covey::app
