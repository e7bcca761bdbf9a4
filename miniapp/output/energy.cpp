#include "output/energy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "cluster/job.hpp"
#include "covey/detail/session/run_rules.hpp"
#include "output/console.hpp"

namespace covey::app {
namespace {

/// A run's launches are too short for the counters, so some of its samples are integrated again and again.
std::optional<double> watts_of_integration(RunSpec deck, const Machine& machine) {
  PowerMeter meter(machine);
  if (world().any(!meter.can_read())) return std::nullopt;
  // This many fill a GPU, and need little memory beside the run's own batch.
  constexpr std::int64_t samples_of_a_rank = 1 << 20;
  deck.samples.size = std::min(deck.samples.size, samples_of_a_rank * world().size());
  deck.batch_size = std::min(deck.samples.size, samples_of_a_rank);
  const auto runner = make_batch_runner(deck, compile_notice());
  runner->fill(deck.round(deck.samples.first, deck.samples.end()).share(world().rank()), deck.values);
  runner->bookmark();
  const BatchRunner::Run run = runner->plan(deck.loop).run;
  world().barrier();
  meter.start();
  for (const Stopwatch running; running.seconds() < 2 * PowerMeter::shortest_span;) {
    runner->rewind();
    run({});
  }
  meter.stop();
  return total_watts(meter);
}

}  // namespace

std::optional<double> total_watts(const PowerMeter& meter) {
  const std::optional<double> own = meter.watts();
  if (world().any(!own)) return std::nullopt;
  return world().fold(own.value_or(0), std::plus());
}

Json energy_json(std::optional<double> watts, double seconds, std::int64_t samples) {
  if (!watts) return nullptr;
  return {{"source", this_build().on_cpu ? "RAPL" : "NVML"},
          {"watts", *watts},
          {"joules_per_sample", *watts * seconds / static_cast<double>(samples)}};
}

Json energy_of(const RunSpec& deck, const Outcome& outcome, const Machine& machine) {
  if (!outcome.figure_of_merit() || !broken_run_rules(deck, outcome).empty()) return nullptr;
  return energy_json(watts_of_integration(deck, machine), outcome.run.seconds, deck.samples.size);
}

void print_energy(const Json& energy) {
  if (energy.is_null()) return;
  print_field("energy",
              fmt::format("{:.3g} J a sample, at {:.0f} W by {}", energy["joules_per_sample"].get<double>(),
                          energy["watts"].get<double>(), energy["source"].get<std::string>()));
}

}  // namespace covey::app
