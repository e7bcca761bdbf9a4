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

  /// Leaves the results finished, but not committed.
  std::variant<Outcome, EarlyEnd> carry_out() {
    ProgressBar bar("integrating");
    if (checkpoint) return carry_out_resumably(bar);
    Listeners listeners{bar.listener(), {}};
    if (open_results()) listeners.results = [&](const Round& round) { results->write(round, *study); };
    Outcome outcome = integrate(deck, *study, deck.loop, options.repeats, listeners);
    if (results && outcome.valid()) results->finish();
    return outcome;
  }

  // The results are written once, at the end, so that a job that is often stopped does not do it often.
  std::variant<Outcome, EarlyEnd> carry_out_resumably(ProgressBar& bar) {
    const bool has_only_to_write = checkpoint->manifest().next_sample == deck.samples.end();
    const std::optional<Outcome> outcome =
        integrate_resumably(deck, *study, *checkpoint, options.checkpoint_every, bar.listener());
    if (!outcome) return end_with_progress();
    if (!outcome->valid() || options.output.empty()) return *outcome;

    EarlyEnd early_end = has_only_to_write ? end_in_a_second_write() : end_with_progress();
    const auto is_wanted = [] { return !world().any(stop_requested()); };
    if (!is_wanted()) return early_end;
    const StopDeadline deadline(early_end);
    open_results();
    const auto write = [&](const Round& round) { return results->write(round, *study, is_wanted); };
    if (!replay_results(deck, *study, *checkpoint, write)) return early_end;
    results->finish();
    return *outcome;
  }

  EarlyEnd end_with_progress() const {
    return {exit_stopped,
            fmt::format("stopped on a signal and saved checkpoint {}; the same command resumes it",
                        checkpoint->name())};
  }

  EarlyEnd end_in_a_second_write() const {
    return {
        exit_failed,
        fmt::format("stopped on a signal with no progress: checkpoint {} has every sample, but {} must be "
                    "written in one go. Run the same command with a longer time limit{}",
                    checkpoint->name(), printable(options.output.string()),
                    has_hdf5_extension(options.output) ? "" : ", or write HDF5, which is quicker")};
  }

  bool open_results() {
    if (!options.output.empty()) results = std::make_unique<ResultsFile>(options.output, deck);
    return results != nullptr;
  }
};

Work prepare(const RunOptions& options, Deck& deck, const Machine& machine) {
  if (!options.checkpoint.empty()) shorten_batches_for_checkpoints(deck, machine.threads);
  Work work{options, deck, make_fitting_study(deck, machine), nullptr, nullptr};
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

void warn_of_unused(const Names& keys, Variant variant, Policy policy) {
  for (const std::string& key : keys) {
    warn(fmt::format("warning: loop.{} is not used by variant {} with policy {}", key, name_of(variant),
                     name_of(policy)));
  }
}

void introduce(const Deck& deck, const Machine& machine) {
  warn_of_unused(unused_loop_keys(deck), deck.loop.variant, deck.loop.policy);
  warn_of_slow_setup(machine);
  print_problem(deck);
  print_machine(machine);
}

}  // namespace

// Status 75 would have the job requeued, to be stopped at the same point for ever.
EarlyEnd end_before_integration() {
  return {
      exit_failed,
      "stopped on a signal with no progress: the run was still starting up. Any checkpoint is as it was. Run "
      "the same command with a longer time limit, and typed equations through covey compile first"};
}

int run(const RunOptions& options) {
  const Stopwatch total;
  std::optional<StopDeadline> starting_up;
  if (!options.checkpoint.empty()) starting_up.emplace(end_before_integration());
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
  starting_up.reset();
  std::variant<Outcome, EarlyEnd> result = work.carry_out();
  if (const EarlyEnd* end = std::get_if<EarlyEnd>(&result)) {
    warn(end->message);
    return end->status;
  }
  Outcome& outcome = std::get<Outcome>(result);
  const double ceiling = std::max(early_ceiling, measure_ceiling(deck, ceiling_seconds));
  outcome.setup_seconds += startup_seconds;

  Json report = report_heading("run", runtime.machine());
  report.update(outcome_json(deck, runtime.machine(), outcome, ceiling));
  report["seconds"]["total"] = total.seconds();
  report["deck"] = deck_json(deck);
  if (outcome.valid()) {
    std::unique_ptr<OutputFile> report_file;
    world().on_root([&] { report_file = finished_file(options.report, json_text(report)); });
    if (work.results) work.results->commit();
    if (report_file) report_file->commit();
  } else {
    save_failed_report(options.report, json_text(report));
  }
  print_outcome(deck, outcome, ceiling);
  if (outcome.run.sample_steps > 0)
    warn_of_unused(unused_shape_keys(deck, outcome.run.shape), outcome.run.variant, outcome.run.policy);
  warn_of_failed_samples(deck, outcome.summary);
  if (!outcome.verdict || outcome.verdict->passed()) return exit_done;
  warn("verification failed: " + outcome.verdict->first_failure);
  return exit_failed;
}

}  // namespace covey::app
