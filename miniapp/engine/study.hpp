#pragma once

// The mini-app's view of the library. This header has no Kokkos in it, so that nvcc need not compile the
// files that use it.

#include <functional>
#include <memory>
#include <optional>
#include <variant>

#include "covey/ensemble/host_samples.hpp"
#include "covey/ensemble/summary.hpp"
#include "deck/deck.hpp"
#include "verify/verdict.hpp"

namespace covey::app {

/// A deck's ensemble on the device, one batch at a time.
class Study {
 public:
  using Run = std::function<RunReport(const Observer&)>;

  Study() = default;
  Study(const Study&) = delete;
  Study& operator=(const Study&) = delete;
  virtual ~Study() = default;

  /// The three ways to start a Plan.
  struct Runs {
    Run run, take_over, resume;
  };

  /// Generates the inputs of a batch, and so makes it the present one.
  virtual void fill(const Batch& batch, const Values& values) = 0;
  /// A plan for the present batch, and for that batch filled again.
  virtual Runs plan(const LoopOptions& options) = 0;

  /// Makes a plan for one sample and drops it. That throws InputError on a shape that cannot launch, and has
  /// a GPU reserve its threads' stacks, before any batch takes the memory.
  virtual void try_plan(const LoopOptions& options) = 0;

  virtual Snapshot snapshot() = 0;
  virtual void restore(const Snapshot& snapshot) = 0;

  /// Keeps a copy of the states, which `rewind` puts back: quicker than `fill` between many short runs.
  virtual void bookmark() = 0;
  virtual void rewind() = 0;
  /// The time to bring the inputs from the host and the results back; 0 on a CPU.
  virtual double transfer_seconds() = 0;

  /// The batch's states, parameters and step counts.
  virtual HostSamples<double> copy() = 0;
  virtual Summary summarize() = 0;
  /// Empty if the model has no reference.
  virtual std::optional<Verdict> verify() = 0;

  /// The results of `size` samples from a position of the batch.
  virtual std::variant<HostSamples<double>, HostSamples<float>> results(std::int64_t offset,
                                                                        std::int64_t size) = 0;
  virtual std::string csv_rows(std::int64_t offset, std::int64_t size) = 0;
};

struct BuiltinModel {
  std::string name;
  Layout layout;
  int derivative_instructions;
  int derivative_additions;
  bool has_reference;
  std::unique_ptr<Study> (*make_study)(const Deck& deck);
};

const std::vector<BuiltinModel>& builtin_models();

/// Collective, because it compiles typed equations. The deck must outlive the study.
std::unique_ptr<Study> make_study(const Deck& deck);
/// Whether its model has a reference.
bool can_verify(const Deck& deck);

int step_instructions(const Deck& deck);
/// Of a step of a benchmark's deck; empty where there is no agreed count.
std::optional<int> useful_flops(const Deck& deck);

/// The most sample-steps a second that the arithmetic units of all ranks allow for a step's own mix of
/// instructions, measured now, for about `seconds`.
double measure_ceiling(const Deck& deck, double seconds);

}  // namespace covey::app
