#pragma once

// This header has no Kokkos in it, so that nvcc need not compile the files that use it.

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "covey/detail/codegen/toolchain.hpp"
#include "covey/detail/deck/run_spec.hpp"
#include "covey/detail/ensemble/host_samples.hpp"
#include "covey/detail/run/bindings.hpp"
#include "covey/detail/statistics/notables.hpp"
#include "covey/detail/statistics/summary.hpp"
#include "covey/detail/verify/verdict.hpp"

namespace covey {

/// A run's samples on the device, one batch at a time.
class BatchRunner {
 public:
  using Run = std::function<RunReport(const Observer&)>;

  BatchRunner() = default;
  BatchRunner(const BatchRunner&) = delete;
  BatchRunner& operator=(const BatchRunner&) = delete;
  virtual ~BatchRunner() = default;

  /// The three ways to start a Plan.
  struct Runs {
    Run run, take_over, resume;
    int lanes = 1;  ///< the samples that it takes to keep the hardware busy
  };

  /// Generates the inputs of a batch, and so makes it the present one.
  virtual void fill(const Batch& batch, const Values& values) = 0;
  /// A plan for the present batch, and for that batch filled again.
  virtual Runs plan(const LoopOptions& options) = 0;

  /// Makes a plan for one sample and drops it. That throws InputError on a shape that cannot launch, and has
  /// a GPU reserve its threads' stacks, before any batch takes the memory.
  virtual void try_plan(const LoopOptions& options) = 0;

  /// The plane of one of the layout's `objective_names`, which no plan fills.
  virtual Array objective_column(std::size_t position) = 0;

  virtual Snapshot snapshot() = 0;
  virtual void restore(const Snapshot& snapshot) = 0;

  /// An empty runner of the same specification, for samples that are borrowed from other ranks.
  virtual std::unique_ptr<BatchRunner> make_spare() const = 0;
  /// The positions of the samples that a paused run has not ended.
  virtual std::vector<std::int32_t> running_positions() = 0;
  /// These samples as a parcel (parcels.hpp). Until they are put back they count as finished here.
  virtual std::string take_out(std::span<const std::int32_t> positions) = 0;
  /// Makes the present batch a borrowed one, with a place for each sample of the parcel. Returns their
  /// number.
  virtual std::int64_t make_room_for(std::string_view parcel) = 0;
  /// Fills a borrowed batch, or puts samples that were taken out back in their places.
  virtual void put_in(std::string_view parcel) = 0;

  /// Keeps a copy of the states, which `rewind` puts back: quicker than `fill` between many short runs.
  virtual void bookmark() = 0;
  virtual void rewind() = 0;
  /// The time to bring the inputs from the host and the results back; 0 on a CPU.
  virtual double transfer_seconds() = 0;

  /// The batch's states, parameters and step counts.
  virtual HostSamples<double> copy() = 0;
  virtual Summary summarize() = 0;
  virtual Notables notables() = 0;
  /// Empty if the model has no reference.
  virtual std::optional<Verdict> verify() = 0;

  /// The results of `size` samples from a position of the batch.
  virtual std::variant<HostSamples<double>, HostSamples<float>> results(std::int64_t offset,
                                                                        std::int64_t size) = 0;
  virtual std::string csv_rows(std::int64_t offset, std::int64_t size) = 0;
};

/// Collective, because it compiles typed equations. The specification must outlive the runner.
std::unique_ptr<BatchRunner> make_batch_runner(const RunSpec& spec, const codegen::Waiting& waiting = {});

}  // namespace covey
