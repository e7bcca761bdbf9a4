#include "cluster/job.hpp"
#include "commands/commands.hpp"
#include "covey/detail/base/stopwatch.hpp"
#include "flame/report.hpp"
#include "flame/settings.hpp"
#include "machine/contention.hpp"
#include "output/console.hpp"
#include "output/json_report.hpp"
#include "output/profile_labels.hpp"
#include "output/report_files.hpp"

namespace covey::app {

int run_flame(const RunOptions& options) {
  const Stopwatch total;
  const flame::Problem problem = flame::read_problem(options.overrides);
  Targets targets(world(), {});
  targets.check("--report", options.report);
  targets.check("--plot", options.plot);
  const Runtime runtime(options.kokkos_options);
  flame::check_memory(problem, runtime.machine());
  warn_of_slow_setup(runtime.machine());
  flame::print_problem(problem);
  print_machine(runtime.machine());

  PowerMeter meter(runtime.machine());
  const Contention before = Contention::so_far();
  const flame::Benchmark benchmark =
      flame::run_benchmark(problem, options.repeats, &meter, !options.plot.empty());
  const Names warnings = flame::unused_key_warnings(problem, benchmark.loop);
  Json report = report_heading("flame", runtime.machine());
  report.update(flame::benchmark_json(benchmark, runtime.machine()));
  report["waiting_share"] = waiting_share_since(before);
  report["seconds"]["total"] = total.seconds();
  report["warnings"] = warnings;
  label_profile(report);
  if (!benchmark.failure.empty()) {
    save_failed_report(options.report, [&](const TextSink& sink) { sink(json_text(report)); });
    flame::print_benchmark(benchmark);
    warn("verification failed: " + benchmark.failure);
    return exit_failed;
  }
  world().on_root([&] {
    const auto report_file = finished_file(options.report, json_text(report));
    const auto plot_file =
        benchmark.picture ? finished_file(options.plot, as_html(flame_page(benchmark, *benchmark.picture)))
                          : nullptr;
    if (report_file) report_file->commit();
    if (plot_file) plot_file->commit();
  });
  flame::print_benchmark(benchmark);
  warn_of(warnings);
  warn_of(busy_machine_warnings(report));
  return exit_done;
}

}  // namespace covey::app
