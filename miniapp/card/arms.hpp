#pragma once

#include "card/cells.hpp"
#include "card/worker.hpp"

namespace covey::app {

/// One contestant in one cell, checked and ready to be timed.
class Arm {
 public:
  Arm() = default;
  Arm(const Arm&) = delete;
  Arm& operator=(const Arm&) = delete;
  virtual ~Arm() = default;

  /// The mean time of `repeats` integrations, each from the same inputs.
  virtual double run(int repeats) = 0;

  /// The arm's fields in the card, so far as they are known.
  Json row;
  bool in_own_process = false;
};

/// This rank's share of a cell's ensemble, with the verified results that every arm must match.
struct VerifiedCase {
  /// Throws std::runtime_error if verification fails.
  explicit VerifiedCase(RunSpec cell_deck);

  RunSpec deck;
  Batch share;
  std::unique_ptr<BatchRunner> runner;
  HostSamples<double> inputs;
  HostSamples<double> results;
  std::vector<std::vector<double>> truth;  ///< the final states, where peers are held to them
  bool is_verified = false;                ///< false if the model has no reference
  std::uint64_t own_checksum = 0;
  Summary summary;  ///< over all ranks
};

/// The mean time of `repeats` runs of a plan on a bookmarked runner, on the slowest rank.
double time_runs(BatchRunner& runner, const BatchRunner::Run& run, int repeats);

/// Throws std::runtime_error unless the arm gives the case's bits. Returns the report of its run.
RunReport check_arm(VerifiedCase& verified, const BatchRunner::Run& run, const std::string& name);

/// covey, checked. Its memory is measured in a fresh process, in which it also runs if it is to have one
/// thread.
std::unique_ptr<Arm> make_covey_arm(VerifiedCase& verified, const Cell& cell, const ArmSpec& spec,
                                    const Names& kokkos_options);

/// The time from starting covey to its first answer, with Kokkos initialised.
double measure_startup(const Names& kokkos_options);

/// What `covey serve` reads and the card writes.
struct LoadRequest {
  Cell cell;
  Batch share;
  LoopOptions options;
};
Json load_request(const Cell& cell, const Batch& share, const LoopOptions& options);
LoadRequest from_load_request(const Json& request);

}  // namespace covey::app
