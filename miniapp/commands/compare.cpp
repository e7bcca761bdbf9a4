#include <fmt/format.h>

#include <algorithm>

#include "cluster/job.hpp"
#include "commands/commands.hpp"
#include "compare/table.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/codegen/compile_mode.hpp"
#include "covey/detail/ensemble/compatibility.hpp"
#include "covey/detail/session/capacity.hpp"
#include "covey/detail/session/rounds.hpp"
#include "flame/comparison.hpp"
#include "flame/settings.hpp"
#include "machine/ceiling.hpp"
#include "output/console.hpp"
#include "output/progress_bar.hpp"
#include "output/report_files.hpp"
#include "pages/timings_csv.hpp"
#include "process/streams.hpp"

namespace covey::app {
namespace {

/// The deck at one point of the sweeps.
struct Heat {
  SweepPoint point;
  std::string work;  ///< the values that can change results
  std::shared_ptr<RunSpec> deck;
};

/// All are read before any runs, so that a bad value costs no time. Those of the same work come together.
std::vector<Heat> read_heats(const RunOptions& options, const std::vector<Sweep>& sweeps) {
  std::vector<Heat> heats;
  Names works;
  for (const SweepPoint& point : points_of(sweeps)) {
    RunOptions at_point = options;
    at_point.overrides.insert(at_point.overrides.end(), point.begin(), point.end());
    std::string work;
    for (std::size_t k = 0; k < point.size(); ++k)
      work += sweeps[k].keeps_results() ? "" : point[k].value + '\n';
    if (!contains(works, work)) works.push_back(work);
    heats.push_back({point, work, std::make_shared<RunSpec>(at_point.read())});
  }
  std::ranges::stable_sort(heats, {}, [&](const Heat& heat) { return std::ranges::find(works, heat.work); });
  return heats;
}

bool sweeps_over(const CompareOptions& comparison, std::string_view key) {
  return std::ranges::count(comparison.sweeps, key, &Sweep::key) > 0;
}

void check_choices(const CompareOptions& comparison, bool any_is_adaptive, bool all_are_adaptive) {
  if (sweeps_over(comparison, "loop.variant") && !comparison.variants.empty())
    throw InputError("--variant cannot be used with --sweep loop.variant; give one of them");
  if (sweeps_over(comparison, "loop.policy") && !comparison.policies.empty())
    throw InputError("--policy cannot be used with --sweep loop.policy; give one of them");
  if (std::ranges::count(comparison.variants, Variant::binned) > 0 && all_are_adaptive)
    throw InputError("--variant binned: " + refusal_of(Trait::binned, Trait::adaptive_method));
  if (!comparison.variants.empty() || sweeps_over(comparison, "loop.variant")) return;
  if (any_is_adaptive) warn("binned is left out: it needs the step counts beforehand");
}

std::vector<LoopOptions> loops_for(const CompareOptions& comparison, const LoopOptions& given,
                                   bool is_adaptive) {
  std::vector<Variant> variants = comparison.variants;
  if (variants.empty()) {
    variants =
        sweeps_over(comparison, "loop.variant") ? std::vector{given.variant} : variants_of_this_build();
    if (is_adaptive) std::erase(variants, Variant::binned);
  }
  std::vector<Policy> policies = comparison.policies;
  if (policies.empty()) {
    policies = sweeps_over(comparison, "loop.policy") ? std::vector{given.policy}
                                                      : std::vector{Policy::range, Policy::team};
  }
  std::vector<LoopOptions> loops;
  for (const Variant variant : variants) {
    for (const Policy policy : policies) {
      LoopOptions& loop = loops.emplace_back(given);
      loop.variant = variant;
      loop.policy = policy;
    }
  }
  return loops;
}

class Contest {
 public:
  Contest(const RunOptions& options, const CompareOptions& comparison, const Machine& machine)
      : options_(options), comparison_(comparison), machine_(machine) {}

  Contenders run(const std::vector<Heat>& heats) {
    for (const Heat& heat : heats) {
      if (!all_.empty() && all_.back().work != heat.work) finish_work();
      run_heat(heat);
    }
    finish_work();
    if (std::ranges::none_of(all_, [](const Contender& one) { return one.refusal.empty(); }))
      throw InputError(all_.front().refusal);
    return all_;
  }

  const ComparisonTable& table() const { return *table_; }

 private:
  void run_heat(const Heat& heat) {
    RunSpec& deck = *heat.deck;
    fit_batch_to_memory(deck, machine_.ranks_on_host, machine_.ranks_on_gpu);
    const auto runner = make_batch_runner(deck, compile_notice());
    if (ceiling_ == 0) ceiling_ = measure_ceiling(deck, 15 * ceiling_seconds);
    if (!table_) introduce(deck);
    for (const LoopOptions& loop : loops_for(comparison_, deck.loop, deck.method.is_adaptive())) {
      // A row waits for the baseline of its speed-up, which a sweep may reach late.
      if (comparison_.sweeps.empty() && loop.variant != Variant::plain) table_->catch_up(all_, all_.size());
      Contender& one = all_.emplace_back(Contender{heat.deck, heat.point, heat.work, loop});
      one.ceiling = ceiling_;
      one.refusal = refusal_of(*runner, loop);
      if (!one.refusal.empty()) continue;
      if (!this_build().on_cpu) fit_batch_to_memory(deck, machine_.ranks_on_host, machine_.ranks_on_gpu);
      ProgressBar bar(fmt::format("{} {}", name_of(loop.variant), name_of(loop.policy)));
      one.record(integrate(deck, *runner, loop, options_.repeats, bar.listener()), machine_);
    }
  }

  /// A sweep is meant to find the limits, so there a shape that cannot launch is a row like any other.
  std::string refusal_of(BatchRunner& runner, const LoopOptions& loop) const try {
    world().on_all([&] { runner.try_plan(loop); });
    return "";
  } catch (const InputError& error) {
    if (comparison_.sweeps.empty()) throw;
    return error.what();
  }

  void introduce(const RunSpec& deck) {
    warn_of_slow_setup(machine_);
    print_problem(deck);
    print_machine(machine_);
    print_field("ceiling", fmt::format("{:.3g} sample-steps/s\n", ceiling_));
    table_ = std::make_unique<ComparisonTable>(comparison_.sweeps);
  }

  void finish_work() {
    table_->catch_up(all_, all_.size());
    const auto ran = std::ranges::find_if(
        all_, [&](const Contender& one) { return one.work == all_.back().work && one.refusal.empty(); });
    if (ran != all_.end()) warn_of_failed_samples(*ran->deck, ran->outcome.summary);
    ceiling_ = 0;
  }

  const RunOptions& options_;
  const CompareOptions& comparison_;
  const Machine& machine_;
  Contenders all_;
  std::unique_ptr<ComparisonTable> table_;
  double ceiling_ = 0;  ///< of the present work
};

void print_verdict(const Contenders& all, const ComparisonTable& table) {
  const Contender& best = best_of(all);
  if (!best.point.empty()) {
    print_out("\nThe best row:\n");
    table.print_row(all, best);
  }
  const bool is_one_work = all.front().work == all.back().work;
  const bool are_verified = std::ranges::all_of(all, [](const Contender& one) {
    return !one.refusal.empty() || (one.outcome.verdict && !one.outcome.verdict->says_nothing());
  });
  print_out(fmt::format("\n{} the same bits{}. {}: {}.\n",
                        is_one_work ? "All gave" : "The sweep changes the work. Rows of the same work gave",
                        are_verified ? " and passed verification" : "",
                        is_one_work ? "Fastest" : "Highest rate", best.description()));
  print_figure_of_merit(*best.deck, best.outcome);
}

/// Returns false if the comparison has a fault, which leaves older files as they were.
bool save_comparison(const RunOptions& options, const CompareOptions& comparison, const Json& report,
                     const std::string& fault) {
  if (!fault.empty()) {
    warn(fault);
    save_failed_report(options.report, [&](const TextSink& sink) { sink(json_text(report)); });
    return false;
  }
  const auto report_file = finished_file(options.report, json_text(report));
  const auto csv_file = finished_file(comparison.csv, timings_csv({{options.deck.string(), report}}));
  if (report_file) report_file->commit();
  if (csv_file) csv_file->commit();
  return true;
}

}  // namespace

int compare(const RunOptions& options, const CompareOptions& comparison) {
  const std::vector<Heat> heats = read_heats(options, comparison.sweeps);
  const auto is_adaptive = [](const Heat& heat) { return heat.deck->method.is_adaptive(); };
  check_choices(comparison, std::ranges::any_of(heats, is_adaptive), std::ranges::all_of(heats, is_adaptive));
  Paths inputs;
  for (const Heat& heat : heats) std::ranges::copy(heat.deck->input_files, std::back_inserter(inputs));
  Targets targets(world(), inputs);
  targets.check("--report", options.report);
  targets.check("--csv", comparison.csv);
  codegen::compile_before_timing();
  const Runtime runtime(options.kokkos_options);
  Contest contest(options, comparison, runtime.machine());
  const Contenders all = contest.run(heats);

  const Json report = comparison_json(all, *heats.front().deck, runtime.machine());
  if (!save_comparison(options, comparison, report, fault_of(all))) return exit_failed;
  print_verdict(all, contest.table());
  return exit_done;
}

int compare_flame(const RunOptions& options, const CompareOptions& comparison) {
  std::vector<std::pair<SweepPoint, flame::Problem>> problems;
  for (const SweepPoint& point : points_of(comparison.sweeps)) {
    std::vector<Override> settings = options.overrides;
    settings.insert(settings.end(), point.begin(), point.end());
    problems.emplace_back(point, flame::read_problem(settings));
  }
  check_choices(comparison, /*any_is_adaptive=*/true, /*all_are_adaptive=*/true);
  Targets targets(world(), {});
  targets.check("--report", options.report);
  targets.check("--csv", comparison.csv);
  const Runtime runtime(options.kokkos_options);
  for (const auto& [point, problem] : problems) flame::check_memory(problem, runtime.machine());
  warn_of_slow_setup(runtime.machine());
  flame::print_problem(problems.front().second);
  print_machine(runtime.machine());

  flame::Comparison rows(comparison.sweeps);
  for (auto& [point, problem] : problems) {
    for (const LoopOptions& loop : loops_for(comparison, problem.loop, /*is_adaptive=*/true)) {
      problem.loop = loop;
      rows.run(point, problem, options.repeats);
    }
  }
  if (!save_comparison(options, comparison, rows.json(runtime.machine()), rows.fault())) return exit_failed;
  rows.print_verdict();
  return exit_done;
}

}  // namespace covey::app
