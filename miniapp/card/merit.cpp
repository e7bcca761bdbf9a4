#include "card/merit.hpp"

#include "cluster/job.hpp"
#include "covey/detail/session/capacity.hpp"
#include "covey/detail/session/report.hpp"
#include "covey/detail/session/rounds.hpp"
#include "covey/detail/session/run_rules.hpp"
#include "flame/report.hpp"
#include "flame/settings.hpp"
#include "machine/ceiling.hpp"
#include "machine/contention.hpp"
#include "output/console.hpp"
#include "output/energy.hpp"
#include "problems/builtin_decks.hpp"

namespace covey::app {
namespace {

Json oscillators_report(std::int64_t samples, const Machine& machine) {
  RunSpec deck = read_builtin_deck("spread1000", {{"ensemble.samples", std::to_string(samples), ""}});
  fit_batch_to_memory(deck, machine.ranks_on_host, machine.ranks_on_gpu);
  // This raises the clocks, as it does before each case.
  measure_ceiling(deck, TimingMethod().ramp_seconds);
  const Outcome outcome =
      integrate(deck, *make_batch_runner(deck, compile_notice()), deck.loop, least_oscillator_repeats);
  if (outcome.verdict && !outcome.verdict->passed())
    throw std::runtime_error("verification failed: " + outcome.verdict->first_failure);
  Json report = outcome_json(deck, outcome);
  report["energy"] = energy_of(deck, outcome, machine);
  return report;
}

Json flame_report(int side, const Machine& machine) {
  const flame::Problem problem{.cells = {side, side}};
  flame::check_memory(problem, machine);
  PowerMeter meter(machine);
  const flame::Benchmark benchmark = flame::run_benchmark(problem, flame::least_repeats, &meter);
  if (!benchmark.failure.empty())
    throw std::runtime_error("verification of the flame failed: " + benchmark.failure);
  return flame::benchmark_json(benchmark, machine);
}

/// Keeps the fields that describe the figure, under the names that they have in a report.
template <class Run>
Json merit_of(const char* benchmark, Run run) {
  const Contention before = Contention::so_far();
  const Json report = run();
  Json merit{{"benchmark", benchmark}, {"waiting_share", waiting_share_since(before)}};
  for (const char* field : {"figure_of_merit", "run_rules", "samples", "sample_steps", "checksum", "variant",
                            "policy", "seconds", "energy"}) {
    merit[field] = report.at(field);
  }
  if (report.contains("cell_steps")) merit["cell_steps"] = report["cell_steps"];
  return merit;
}

}  // namespace

Json measure_merit(const CardOptions& options, const Machine& machine) {
  Json merits = Json::array();
  const auto measure = [&](std::int64_t oscillators, int flame_side) {
    merits.push_back(merit_of("oscillators", [&] { return oscillators_report(oscillators, machine); }));
    merits.push_back(merit_of("flame", [&] { return flame_report(flame_side, machine); }));
  };
  // On fewer threads than this, the flame of the size `node` takes minutes.
  constexpr std::int64_t threads_of_a_node = 16;
  if (options.has_node_sizes && world().sum(std::int64_t{machine.threads}) >= threads_of_a_node)
    measure(100'000'000, 1024);
  measure(least_oscillators, flame::Problem().cells[0]);
  return merits;
}

}  // namespace covey::app
