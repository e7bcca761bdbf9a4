#include <fmt/format.h>

#include <algorithm>

#include "checkpoint/resumable_run.hpp"
#include "cluster/capacity.hpp"
#include "cluster/job.hpp"
#include "commands/commands.hpp"
#include "output/console.hpp"
#include "output/json_report.hpp"
#include "output/progress_bar.hpp"
#include "output/results_file.hpp"

namespace covey::app {
namespace {

/// A run whose deck and targets have been checked, and which fits the machine.
struct Work {
  const RunOptions& options;
  const Deck& deck;
  std::unique_ptr<Study> study;
  std::unique_ptr<Checkpoint> checkpoint;
  std::unique_ptr<ResultsFile> results;

  /// Empty if it has saved the checkpoint and stopped.
  std::optional<Outcome> carry_out() {
    ProgressBar bar("integrating");
    const auto write = [&](const Round& round) { results->write(round, *study); };
    if (!checkpoint) {
      Listeners listeners{bar.listener(), {}};
      if (open_results()) listeners.results = write;
      return integrate(deck, *study, deck.loop, options.repeats, listeners);
    }
    // The results are written once, at the end, so that a job that is often stopped does not do it often.
    auto outcome = integrate_resumably(deck, *study, *checkpoint, options.checkpoint_every, bar.listener());
    if (outcome && outcome->valid() && open_results() && !replay_results(deck, *study, *checkpoint, write)) {
      return std::nullopt;
    }
    return outcome;
  }

  bool open_results() {
    if (!options.output.empty()) results = std::make_unique<ResultsFile>(options.output, deck);
    return results != nullptr;
  }
};

Work prepare(const RunOptions& options, Deck& deck, const Machine& machine) {
  if (!options.checkpoint.empty()) shorten_batches_for_checkpoints(deck, machine.threads);
  fit_batch_to_memory(deck, machine);
  Work work{options, deck, make_study(deck), nullptr, nullptr};
  std::vector<DiskClaim> claims;
  if (!options.output.empty()) {
    claims.push_back({"--output", options.output, ResultsFile::expected_bytes(options.output, deck)});
    check_disk_space(claims);
  }
  if (!options.checkpoint.empty()) {
    work.checkpoint = std::make_unique<Checkpoint>(options.checkpoint, deck, !options.output.empty());
    claims.push_back({"--checkpoint", options.checkpoint, work.checkpoint->bytes_to_come(deck)});
    check_disk_space(claims);
  }
  return work;
}

void introduce(const Deck& deck, const Machine& machine) {
  for (const std::string& key : unused_loop_keys(deck)) {
    warn(fmt::format("warning: loop.{} is not used by variant {} with policy {}", key,
                     name_of(deck.loop.variant), name_of(deck.loop.policy)));
  }
  warn_of_slow_setup(machine);
  print_problem(deck);
  print_machine(machine);
}

}  // namespace

int run(const RunOptions& options) {
  const Stopwatch total;
  if (!options.output.empty()) world().on_root([&] { ResultsFile::check_kind(options.output); });
  Deck deck = options.read();
  Targets targets({options.deck, deck.file, options.checkpoint,
                   options.checkpoint.empty() ? "" : options.checkpoint / Checkpoint::manifest_name});
  targets.check("--output", options.output);
  targets.check("--report", options.report);
  const Runtime runtime(options.kokkos_options);
  Work work = prepare(options, deck, runtime.machine());
  const double startup_seconds = total.seconds();
  introduce(deck, runtime.machine());

  // Before and after, because threads that have just started may still share a core.
  const double early_ceiling = measure_ceiling(deck, ceiling_seconds);
  std::optional<Outcome> outcome = work.carry_out();
  if (!outcome) {
    warn(fmt::format("stopped on a signal and saved checkpoint {}; the same command resumes it",
                     work.checkpoint->name()));
    return exit_stopped;
  }
  const double ceiling = std::max(early_ceiling, measure_ceiling(deck, ceiling_seconds));
  outcome->setup_seconds += startup_seconds;
  if (work.results && outcome->valid()) work.results->finish();
  print_outcome(deck, *outcome, ceiling);
  warn_of_failed_samples(deck, outcome->summary);

  Json report = report_heading("run", runtime.machine());
  report.update(outcome_json(deck, runtime.machine(), *outcome, ceiling));
  report["seconds"]["total"] = total.seconds();
  report["deck"] = deck_json(deck);
  if (outcome->verdict && !outcome->verdict->passed()) {
    warn("verification failed: " + outcome->verdict->first_failure);
    save_failed_report(options.report, json_text(report));
    return exit_failed;
  }
  const auto report_file = finished_file(options.report, json_text(report));
  if (work.results) work.results->commit();
  if (report_file) report_file->commit();
  return exit_done;
}

}  // namespace covey::app
