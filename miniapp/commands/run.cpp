#include <fmt/format.h>

#include <algorithm>

#include "commands/commands.hpp"
#include "covey/base/error.hpp"
#include "covey/io/csv_writer.hpp"
#include "output/console.hpp"
#include "output/json_report.hpp"
#include "output/output_file.hpp"
#include "output/progress_bar.hpp"

namespace covey::app {
namespace {

void check_output_kind(const std::filesystem::path& path) {
  std::error_code error;
  if (path.empty() || std::filesystem::is_other(path, error)) return;
  if (lower_case(path.extension().string()) != ".csv") {
    throw InputError(fmt::format("--output {}: this version writes CSV only, so the name must end in .csv",
                                 printable(path.string())));
  }
}

Outcome integrate_with_progress(const Deck& deck, Study& study, int repeats, OutputFile* results) {
  ProgressBar bar("integrating");
  Listeners listeners{bar.listener(), {}};
  if (results != nullptr) {
    results->write(results_csv_header(deck.layout));
    listeners.rows = [&](std::string_view rows) { results->write(rows); };
  }
  return integrate(deck, study, deck.loop, repeats, listeners);
}

}  // namespace

int run(const RunOptions& options) {
  const Stopwatch total;
  check_output_kind(options.output);
  const Deck deck = options.read();
  OutputFiles files({options.deck, deck.file});
  const auto results = files.open("--output", options.output);
  auto report_file = files.open("--report", options.report);

  const Runtime runtime(options.kokkos_options);
  const auto study = find_model(deck.model).make_study(deck);
  const double startup_seconds = total.seconds();
  for (const std::string& key : unused_loop_keys(deck)) {
    warn(fmt::format("warning: loop.{} is not used by variant {} with policy {}", key,
                     name_of(deck.loop.variant), name_of(deck.loop.policy)));
  }
  warn_of_narrow_simd(runtime.machine());
  print_problem(deck);
  print_machine(runtime.machine());

  // Before and after, because threads that have just started may still share a core.
  const double early_ceiling = measure_ceiling(deck, ceiling_seconds);
  Outcome outcome = integrate_with_progress(deck, *study, options.repeats, results.get());
  const double ceiling = std::max(early_ceiling, measure_ceiling(deck, ceiling_seconds));
  outcome.setup_seconds += startup_seconds;
  if (results && outcome.valid()) results->finish();
  print_outcome(deck, outcome, ceiling);
  warn_of_failed_samples(deck, outcome.summary);

  Json report = report_heading("run", runtime.machine());
  report.update(outcome_json(deck, outcome, ceiling));
  report["seconds"]["total"] = total.seconds();
  report["deck"] = deck_json(deck);
  if (outcome.verdict && !outcome.verdict->passed()) {
    warn("verification failed: " + outcome.verdict->first_failure);
    if (report_file) save_failed_report(std::move(report_file), options.report, json_text(report));
    return exit_failed;
  }
  if (report_file) {
    report_file->write(json_text(report));
    report_file->finish();
  }
  if (results) results->commit();
  if (report_file) report_file->commit();
  return exit_done;
}

}  // namespace covey::app
