#pragma once

#include "card/cases.hpp"
#include "card/worker.hpp"

namespace covey::app {

/// One contestant in one case, checked and ready to be timed.
class CardContender {
 public:
  CardContender() = default;
  CardContender(const CardContender&) = delete;
  CardContender& operator=(const CardContender&) = delete;
  virtual ~CardContender() = default;

  /// The mean time of `repeats` integrations, each from the same inputs.
  virtual double run(int repeats) = 0;

  /// The contender's fields in the card, so far as they are known.
  Json row;
  bool in_own_process = false;
};

/// This rank's share of a case's ensemble, with the verified results that every contender must match.
struct VerifiedCase {
  /// Throws std::runtime_error if verification fails.
  explicit VerifiedCase(RunSpec case_deck);

  RunSpec deck;
  Batch share;
  std::unique_ptr<BatchRunner> runner;
  HostSamples<double> inputs;
  HostSamples<double> results;
  std::vector<std::vector<double>> true_states;  ///< the final states, where peers are held to them
  bool is_verified = false;                      ///< false if the model has no reference
  std::uint64_t own_checksum = 0;
  Summary summary;  ///< over all ranks
};

/// The mean time of `repeats` runs of a plan on a bookmarked runner, on the slowest rank.
double time_runs(BatchRunner& runner, const BatchRunner::Run& run, int repeats);

/// Throws std::runtime_error unless the contender gives the case's bits. Returns the report of its run.
RunReport check_contender(VerifiedCase& verified, const BatchRunner::Run& run, const std::string& name);

/// covey, checked. Its memory is measured in a fresh process, in which it also runs if it is to have one
/// thread.
std::unique_ptr<CardContender> make_covey_contender(VerifiedCase& verified, const Case& bench_case,
                                                    const ContenderSpec& spec, const CardOptions& options);

/// The time from starting covey to its first answer, with Kokkos initialised.
double measure_startup(const Names& kokkos_options);

/// What `covey serve` reads and the card writes.
struct LoadRequest {
  Case bench_case;
  Batch share;
  LoopOptions options;
};
Json load_request(const Case& bench_case, const Batch& share, const LoopOptions& options);
LoadRequest from_load_request(const Json& request);

}  // namespace covey::app
