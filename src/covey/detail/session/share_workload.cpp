#include "covey/detail/session/share_workload.hpp"

#include <algorithm>
#include <utility>

#include "covey/detail/cluster/lending.hpp"
#include "covey/detail/session/outcome.hpp"

namespace covey {
namespace {

/// A quarter of a share at a time bounds the memory that parcels take. A message holds less than 2 GiB.
std::int64_t most_lent_of(std::int64_t samples, std::int64_t sample_bytes) {
  constexpr std::int64_t few_bytes = 1 << 20;
  constexpr std::int64_t most_bytes = 1 << 30;
  const std::int64_t bytes = std::max<std::int64_t>(sample_bytes, 1);
  return std::min(std::max({samples / 4, few_bytes / bytes, std::int64_t{1}}), most_bytes / bytes);
}

}  // namespace

ShareWorkload::ShareWorkload(BatchRunner& runner, std::int64_t samples, const BatchRunner::Runs& plan,
                             BatchRunner::Run start, Options options)
    : options_(std::move(options)),
      own_{&runner, plan, std::move(start), samples},
      most_lent_(most_lent_of(samples, options_.sample_bytes)) {}

bool ShareWorkload::advance_with(const Ranks& ranks, const std::function<bool()>& calls_halt) {
  // Otherwise a rank's time would include its wait for another that is still drawing its inputs.
  if (options_.spare_runner != nullptr) ranks.barrier();
  clock_ = {};
  const bool is_finished = advance_together(ranks, *this, calls_halt);
  closed_.seconds += seconds_at_last_work_;
  return is_finished;
}

RunReport ShareWorkload::report() const {
  RunReport all = closed_;
  add_counts(all, own_.report);
  return all;
}

bool ShareWorkload::advance(const Look& look) {
  PlannedBatch& batch = present();
  Stopwatch since_look;
  const Observer observer = [&](const Progress& progress) {
    if (!borrowed_) show(progress);
    const std::int64_t ended = std::exchange(batch.running, progress.running) - progress.running;
    const Pace pace{since_look.seconds(), std::max<std::int64_t>(ended, 0), progress.running};
    const bool lends = options_.spare_runner != nullptr;
    const bool goes_on = look(lends ? useful_ranks(pace, batch.plan.lanes, options_.sample_bytes) : 1);
    since_look = {};
    return goes_on;
  };
  batch.report = std::exchange(batch.next, batch.plan.resume)(observer);
  if (closed_.variant == Variant::automatic) {
    closed_.variant = batch.report.variant;
    closed_.policy = batch.report.policy;
  }
  seconds_at_last_work_ = clock_.seconds();
  return batch.report.complete;
}

std::vector<std::string> ShareWorkload::lend(int count) {
  PlannedBatch& batch = present();
  std::vector<std::string> parcels;
  for (const auto& positions : deal_parcels(batch.runner->running_positions(), count, most_lent_)) {
    parcels.push_back(batch.runner->take_out(positions));
    batch.running -= std::ssize(positions);
    if (!borrowed_) continue;
    for (const std::int32_t position : positions) is_lent_on_[position] = true;
  }
  recount(batch);
  return parcels;
}

void ShareWorkload::borrow(std::string_view parcel) {
  BatchRunner& runner = *options_.spare_runner;
  const std::int64_t samples = runner.make_room_for(parcel);
  // A new plan numbers the paths of its samples' noise, which the parcel must then overwrite.
  const BatchRunner::Runs plan = runner.plan(options_.loop);
  runner.put_in(parcel);
  borrowed_ = {&runner, plan, plan.take_over, samples};
  is_lent_on_.assign(samples, false);
  borrowed_samples_ += samples;
}

std::string ShareWorkload::hand_back() {
  std::vector<std::int32_t> positions;
  for (std::int32_t position = 0; position < std::ssize(is_lent_on_); ++position) {
    if (!is_lent_on_[position]) positions.push_back(position);
  }
  recount(present());
  borrowed_.reset();
  return options_.spare_runner->take_out(positions);
}

void ShareWorkload::take_back(std::string_view parcel) {
  own_.runner->put_in(parcel);
  recount(own_);
  seconds_at_last_work_ = clock_.seconds();
}

void ShareWorkload::recount(PlannedBatch& batch) {
  add_counts(closed_, std::exchange(batch.report, {}));
  batch.next = batch.plan.take_over;
}

// A plan counts afresh after each loan, and so the steps before it are added.
void ShareWorkload::show(const Progress& progress) {
  if (!options_.progress) return;
  if (progress.planned_steps > 0) {
    const auto earlier = static_cast<double>(std::max<std::int64_t>(closed_.sample_steps, 0));
    share_done_ = (earlier + static_cast<double>(progress.sample_steps)) /
                  (earlier + static_cast<double>(progress.planned_steps));
  }
  options_.progress(share_done_);
}

}  // namespace covey
