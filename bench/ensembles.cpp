// The built-in decks under Google Benchmark. Each row is verified before it is timed, and carries its share
// of a ceiling that is measured just before it. docs/benchmark/performance.md explains the figures.

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <cstdio>

#include "covey/detail/codegen/compile_mode.hpp"
#include "covey/detail/session/rounds.hpp"
#include "machine/ceiling.hpp"
#include "machine/runtime.hpp"
#include "problems/builtin_decks.hpp"

namespace covey::app {
namespace {

struct Row {
  std::string deck;
  std::string samples = "1e6";
  std::string variant = "auto";
  std::string policy = "auto";
  std::string precision = "float64";

  std::string name() const {
    return fmt::format("{}/{}/{}/{}/{}", deck, samples, precision, variant, policy);
  }

  RunSpec read() const {
    return read_builtin_deck(deck, {{"ensemble.samples", samples, name()},
                                    {"loop.variant", variant, name()},
                                    {"loop.policy", policy, name()},
                                    {"solver.precision", precision, name()}});
  }
};

void time_row(benchmark::State& state, const Row& row) {
  const RunSpec deck = row.read();
  const auto runner = make_batch_runner(deck);
  const Outcome checked = integrate(deck, *runner, deck.loop, 1);
  if (!checked.valid()) {
    state.SkipWithError("verification failed");
    return;
  }
  const double ceiling = measure_ceiling(deck, 0.1);
  const BatchRunner::Run run = runner->plan(deck.loop).run;
  double seconds = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    runner->fill(deck.samples, deck.values);
    const RunReport report = run({});
    state.SetIterationTime(report.seconds);
    seconds += report.seconds;
  }
  const double rate = static_cast<double>(checked.run.sample_steps * state.iterations()) / seconds;
  state.counters["steps/s"] = rate;
  state.counters["%ceiling"] = 100 * rate / ceiling;
  state.counters["%fill"] = 100 * checked.run.slot_fill();
  if (const std::optional<int> flops = useful_flops(deck)) {
    state.counters["%peak"] = 100 * rate * *flops / (2 * ceiling * step_instructions(deck));
  }
  state.SetLabel(fmt::format("{}, {}", name_of(checked.run.variant), name_of(checked.run.policy)));
}

/// The whole process's peak over a verified run, so it must come before every other row.
void measure_memory(benchmark::State& state, const Row& row) {
  const RunSpec deck = row.read();
  for ([[maybe_unused]] const auto iteration : state) {
    const Outcome outcome = integrate(deck, *make_batch_runner(deck), deck.loop, 1);
    if (!outcome.valid()) state.SkipWithError("verification failed");
  }
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  state.counters["host_bytes/sample"] =
      1024 * static_cast<double>(usage.ru_maxrss) / static_cast<double>(deck.samples.size);
}

void add(const std::string& group, const Row& row) {
  benchmark::RegisterBenchmark((group + '/' + row.name()).c_str(), time_row, row)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

void add_rows() {
  const Row large{"spread1000", "1e7"};
  benchmark::RegisterBenchmark(("memory/" + large.name()).c_str(), measure_memory, large)
      ->Iterations(1)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
  const Names configurations{"spread100", "spread1000", "uniform1000"};
  for (const std::string& deck : configurations) add("headline", {deck});
  add("headline", {.deck = "uniform1000", .precision = "float32"});
  add("headline", {"lorenz", "1e5"});
  for (const char* deck : {"spread1000", "typed_oscillator"}) add("equations", {deck});
  add("equations", {"pendulum", "1e5"});
  for (const char* deck : {"kepler", "robertson", "projectile"}) {
    for (const char* variant : {"auto", "per-sample"}) add("adaptive", {deck, "1e5", variant});
  }
  for (const std::string& deck : configurations) {
    for (const Variant variant : variants_of_this_build()) {
      for (const char* policy : {"range", "team"})
        add("variants", {deck, "1e5", std::string(name_of(variant)), policy});
    }
  }
}

}  // namespace
}  // namespace covey::app

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  covey::codegen::compile_before_timing();
  const covey::app::Runtime runtime({argv + 1, argv + argc});
  covey::app::add_rows();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
} catch (const std::exception& error) {
  std::fprintf(stderr, "covey_bench: %s\n", error.what());
  return 1;
}
