#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "cluster/job.hpp"
#include "commands/commands.hpp"
#include "covey/detail/base/stopwatch.hpp"
#include "covey/detail/session/session.hpp"
#include "machine/ceiling.hpp"
#include "machine/contention.hpp"
#include "output/console.hpp"
#include "output/energy.hpp"
#include "output/json_report.hpp"
#include "output/profile_labels.hpp"
#include "output/progress_bar.hpp"
#include "output/report_files.hpp"
#include "pages/grid_means.hpp"
#include "pages/results_page.hpp"

namespace covey::app {
namespace {

EarlyEnd end_with_progress(const RunOptions& options) {
  return {exit_stopped,
          fmt::format("stopped on a signal and saved checkpoint {}; the same command resumes it",
                      printable(options.checkpoint.string()))};
}

EarlyEnd end_in_a_second_write(const RunOptions& options) {
  return {exit_failed,
          fmt::format("stopped on a signal with no progress: checkpoint {} has every sample, but {} must be "
                      "written in one go. Run the same command with a longer time limit{}",
                      printable(options.checkpoint.string()),
                      printable((!options.output.empty() ? options.output
                                 : options.plot.empty()  ? options.report
                                                         : options.plot)
                                    .string()),
                      options.output.empty() || has_hdf5_extension(options.output)
                          ? ""
                          : ", or write HDF5, which is quicker")};
}

/// Leaves the results finished, but not committed. The `deadline` that it sets also covers the report and the
/// plots.
std::variant<Outcome, EarlyEnd> carry_out(Session& session, const RunOptions& options,
                                          std::optional<StopDeadline>& deadline) {
  std::optional<Outcome> outcome = session.integrate();
  if (!outcome) return end_with_progress(options);
  if (!outcome->valid()) return std::move(*outcome);
  EarlyEnd early_end =
      session.had_only_to_write() ? end_in_a_second_write(options) : end_with_progress(options);
  if (!options.checkpoint.empty()) deadline.emplace(early_end);
  if (!session.finish_sinks()) return early_end;
  return std::move(*outcome);
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("=./_+-", letter) != nullptr;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  std::string word = "'";
  for (const char letter : printable(text)) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + "'";
}

/// Without the options that name files to write.
std::string command_of(const RunOptions& options) {
  std::string command = "covey run";
  if (!options.deck.empty()) command += ' ' + shell_word(options.deck.string());
  for (const Override& setting : options.overrides)
    command += " --set " + shell_word(setting.key + '=' + setting.value);
  return command;
}

void warn_of_findings(const Findings& findings) {
  for (const std::string& failure : findings.failures) warn(failure);
  warn_of(findings.accuracy.warnings);
}

void introduce(const RunSpec& deck, const Machine& machine) {
  warn_of(unused_key_warnings(unused_loop_keys(deck), deck.loop.variant, deck.loop.policy));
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
  SessionOptions settings{options.output, options.checkpoint, options.checkpoint_every, options.repeats};
  settings.option_prefix = "--";
  settings.command = command_of(options);
  check_output_name(world(), settings);
  RunSpec deck = options.read();
  Targets targets = targets_of(deck, options.checkpoint);
  targets.check("--output", options.output);
  targets.check("--report", options.report);
  targets.check("--plot", options.plot);
  GridMeans grid_means(deck);
  if (!options.plot.empty() && grid_means.has_grid()) settings.sinks.push_back(&grid_means);
  const Runtime runtime(options.kokkos_options);
  std::optional<ProgressBar> bar(std::in_place, "integrating");
  settings.ranks_on_host = runtime.machine().ranks_on_host;
  settings.ranks_on_gpu = runtime.machine().ranks_on_gpu;
  settings.threads = runtime.machine().threads;
  settings.while_compiling = compile_notice();
  settings.progress = bar->listener();
  if (!options.checkpoint.empty()) settings.wants_stop = stop_requested;
  Session session(deck, std::move(settings));
  const double startup_seconds = total.seconds();
  introduce(deck, runtime.machine());

  // Before and after, because threads that have just started may still share a core.
  // A run that cannot be verified is no benchmark, so a rougher ceiling serves it.
  const double seconds_for_ceiling = deck.can_verify() ? ceiling_seconds : ceiling_seconds / 5;
  const double early_ceiling = measure_ceiling(deck, seconds_for_ceiling);
  starting_up.reset();
  bar->restart_clock();
  std::optional<StopDeadline> writing;
  const Contention before = Contention::so_far();
  std::variant<Outcome, EarlyEnd> result = carry_out(session, options, writing);
  bar.reset();
  if (const EarlyEnd* end = std::get_if<EarlyEnd>(&result)) {
    writing.reset();
    warn(end->message);
    return end->status;
  }
  Outcome& outcome = std::get<Outcome>(result);
  const double waiting_share = waiting_share_since(before);
  const double ceiling = std::max(early_ceiling, measure_ceiling(deck, seconds_for_ceiling));
  outcome.setup_seconds += startup_seconds;

  Json report = report_heading("run", runtime.machine());
  report.update(outcome_json(deck, runtime.machine(), outcome, ceiling));
  report["energy"] = energy_of(deck, outcome, runtime.machine());
  report["waiting_share"] = waiting_share;
  report["seconds"]["total"] = total.seconds();
  report["deck"] = deck_json(deck);
  const StatisticsReport statistics(deck, outcome.summary);
  const Names coarse_quantiles = statistics.warnings();
  const Names warnings = result_warnings(deck, outcome, coarse_quantiles);
  report["warnings"] = warnings;
  label_profile(report);
  const auto write_report = [&](const TextSink& sink) { statistics.write_within(report, sink); };
  if (outcome.valid()) {
    std::array<std::unique_ptr<OutputFile>, 2> files;
    world().on_root([&] {
      files[0] = finished_file(options.report, write_report);
      if (options.plot.empty()) return;
      const Page page = results_page(deck, report, statistics, grid_means.plots(), warnings);
      files[1] = finished_file(options.plot, as_html(page));
    });
    writing.reset();
    session.commit();
    for (const auto& file : files) {
      if (file) file->commit();
    }
  } else {
    save_failed_report(options.report, write_report);
  }
  print_outcome(deck, outcome, ceiling, report["energy"]);
  if (outcome.run.sample_steps > 0)
    warn_of(unused_key_warnings(unused_shape_keys(deck, outcome.run.shape), outcome.run.variant,
                                outcome.run.policy));
  if (!outcome.run.compiler_warning.empty()) warn_of({outcome.run.compiler_warning});
  warn_of_findings(outcome.findings.value_or(Findings{}));
  warn_of(coarse_quantiles);
  warn_of(busy_machine_warnings(report));
  if (!outcome.verdict || outcome.verdict->passed()) return exit_done;
  warn("verification failed: " + outcome.verdict->first_failure);
  return exit_failed;
}

}  // namespace covey::app
