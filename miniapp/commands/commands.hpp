#pragma once

#include <filesystem>

#include "card/cases.hpp"
#include "cluster/signals.hpp"
#include "compare/sweep.hpp"
#include "covey/detail/session/session.hpp"
#include "problems/builtin_decks.hpp"
#include "process/exit_status.hpp"

namespace covey::app {

/// The options of `run`, `compare` and `flame`.
struct RunOptions {
  std::filesystem::path deck;  ///< empty for the headline problem
  std::vector<Override> overrides;
  std::filesystem::path output;
  std::filesystem::path report;
  int repeats = 1;
  Names kokkos_options;
  std::filesystem::path checkpoint = {};
  double checkpoint_every = SessionOptions{}.checkpoint_every;
  std::filesystem::path plot = {};

  RunSpec read() const {
    return deck.empty() ? read_builtin_deck("spread1000", overrides) : read_deck(deck, overrides);
  }
};

/// What `compare` adds to them. An empty list of variants or policies means all that can run the deck.
struct CompareOptions {
  std::vector<Variant> variants;
  std::vector<Policy> policies;
  std::vector<Sweep> sweeps;
  std::filesystem::path csv;
};

/// These return the exit status, and throw InputError on bad input.
int run(const RunOptions& options);
int compare(const RunOptions& options, const CompareOptions& comparison);
int run_flame(const RunOptions& options);
int compare_flame(const RunOptions& options, const CompareOptions& comparison);
int compile(const RunOptions& options);
int emit(const RunOptions& options);
int card(CardOptions options);
int list_decks();
int report(const Names& files, bool with_references, std::filesystem::path html, std::filesystem::path csv);
/// Serves a card's requests from standard input (card/worker.hpp).
int serve(const Names& kokkos_options);

/// How a run with a checkpoint ends if it is stopped while it starts up.
EarlyEnd end_before_integration();

/// Long enough for a steady figure, and for the clocks to rise before the run.
inline constexpr double ceiling_seconds = 0.03;

}  // namespace covey::app
