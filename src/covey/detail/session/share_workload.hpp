#pragma once

#include "covey/detail/base/stopwatch.hpp"
#include "covey/detail/cluster/balancer.hpp"
#include "covey/detail/run/batch_runner.hpp"

namespace covey {

/// A rank's share of one round, and the parcels that it borrows, as the balancer sees them.
class ShareWorkload final : public Workload {
 public:
  struct Options {
    LoopOptions loop;
    /// Holds the borrowed samples. Without it none are lent either.
    BatchRunner* spare_runner = nullptr;
    std::int64_t sample_bytes = 0;
    std::function<void(double share_done)> progress = {};
  };

  /// `plan` is for the runner's present batch, of `samples`, and `start` is how it begins.
  ShareWorkload(BatchRunner& runner, std::int64_t samples, const BatchRunner::Runs& plan,
                BatchRunner::Run start, Options options);

  /// `advance_together` on this workload. After a halt it may be called again.
  bool advance_with(const Ranks& ranks, const std::function<bool()>& calls_halt);

  /// The counts are of all that this rank has advanced. The seconds last until its last work, and so include
  /// its waits for a parcel.
  RunReport report() const;
  std::int64_t borrowed_samples() const { return borrowed_samples_; }

  bool advance(const Look& look) override;
  std::vector<std::string> lend(int count) override;
  void borrow(std::string_view parcel) override;
  std::string hand_back() override;
  void take_back(std::string_view parcel) override;

 private:
  struct PlannedBatch {
    BatchRunner* runner;
    BatchRunner::Runs plan;
    BatchRunner::Run next;
    std::int64_t running;   ///< at the last look
    RunReport report = {};  ///< since the plan last began to count
  };

  PlannedBatch& present() { return borrowed_ ? *borrowed_ : own_; }
  /// Closes the batch's report, and has its plan read the planes again.
  void recount(PlannedBatch& batch);
  void show(const Progress& progress);

  Options options_;
  PlannedBatch own_;
  std::optional<PlannedBatch> borrowed_;
  std::vector<bool> is_lent_on_;  ///< for each sample of the borrowed batch
  std::int64_t most_lent_;
  std::int64_t borrowed_samples_ = 0;
  RunReport closed_;
  double share_done_ = 0;
  Stopwatch clock_;
  double seconds_at_last_work_ = 0;
};

}  // namespace covey
