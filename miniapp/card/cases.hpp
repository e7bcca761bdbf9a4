#pragma once

// What a card measures. docs/benchmark/card.md describes it.

#include "covey/detail/deck/run_spec.hpp"
#include "flame/problem.hpp"

namespace covey::app {

/// Each is a built-in deck.
enum class Configuration : std::uint8_t { spread100, spread1000, uniform1000 };
inline constexpr std::array<std::string_view, 3> configuration_names{"spread100", "spread1000",
                                                                     "uniform1000"};

enum class CardSection : std::uint8_t {
  main,
  cadence,
  float32,
  overhead,
  threads,
  lorenz,
  kepler,
  robertson,
  linear,
  flame,
  merit
};
inline constexpr std::array<std::string_view, 11> section_names{"main",    "cadence", "float32", "overhead",
                                                                "threads", "lorenz",  "kepler",  "robertson",
                                                                "linear",  "flame",   "merit"};

struct TimingMethod {
  static constexpr int timed_runs = 5;
  double ramp_seconds = 0.5;
  double shortest_run = 0.1;  ///< a shorter run is repeated to fill this time
  double time_limit = 10;     ///< a contender that takes longer is timed once
};

/// An empty list means all.
struct CardOptions {
  std::filesystem::path output = "card";
  std::vector<std::int64_t> sizes{1'000, 10'000, 100'000, 1'000'000};
  std::int64_t most_adaptive_samples = 100'000;
  std::vector<Configuration> configurations;
  std::vector<CardSection> sections;
  std::vector<Variant> variants;
  std::vector<Policy> policies{Policy::range, Policy::team};
  bool has_node_sizes = true;  ///< for the figures of merit, on a machine that is large enough
  TimingMethod method;
  std::string peer_program;
  Names peers;
  Names kokkos_options;

  static CardOptions quick();
  /// A card of chosen configurations or variants has the figures of merit only if their section is named.
  bool measures_merit() const;
};

/// One way for covey to run a case.
struct ContenderSpec {
  std::string name;
  LoopOptions options;
  bool one_thread = false;
};

/// One ensemble, and the contenders that are timed on it in turn.
struct Case {
  CardSection section;
  std::string deck;
  std::int64_t samples;
  Precision precision = Precision::float64;
  std::vector<ContenderSpec> contenders;

  bool has_peers() const;
  /// Its deck, with all samples in one batch. The flame has none.
  RunSpec read() const;
  /// The flame's problem, on a square of `samples` cells.
  flame::Problem flame_problem() const;
};

std::vector<Case> cases_of(const CardOptions& options, bool has_several_cpu_threads);

/// 4096 samples under a cap of 128 steps, of which eight ask for 256.
RunSpec cap_fixture();

}  // namespace covey::app
