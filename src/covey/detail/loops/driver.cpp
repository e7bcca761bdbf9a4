#include "covey/detail/loops/driver.hpp"

#include <algorithm>
#include <utility>

#include "covey/detail/base/error.hpp"

namespace covey {
namespace {

constexpr int fewest_adaptive_steps = 8;
constexpr int most_adaptive_steps = 64;

}  // namespace

Driver::Driver(Kernels& kernels, const LoopOptions& options, const Observer& observer, bool starts,
               std::int64_t earlier_steps)
    : kernels_(kernels),
      options_(options),
      observer_(observer),
      starts_(starts),
      running_(kernels.size()),
      steps_per_launch_(options.steps_per_launch == LoopOptions::adaptive ? fewest_adaptive_steps
                                                                          : options.steps_per_launch),
      earlier_steps_(earlier_steps) {
  kernels_.begin_time_slice(seconds_between_looks());
  if (observer_) kernels_.watch_launches([this] { return is_wanted(); });
}

Driver::~Driver() { kernels_.watch_launches({}); }

Launch Driver::launch(const Selection& samples, int budget) {
  return {.samples = samples,
          .budget = std::min(budget, long_budget()),
          .policy = options_.policy,
          .starts = std::exchange(starts_, false)};
}

bool Driver::keep_going() {
  const Tally tally = kernels_.tally();
  require_progress(tally);
  const int ran = std::exchange(running_, kernels_.size() - static_cast<int>(tally.ended));
  if (options_.steps_per_launch == LoopOptions::adaptive) adapt_steps_per_launch(ran);
  if (is_survey_due()) {
    planned_steps_ = kernels_.survey(kernels_.size()).total - earlier_steps_;
    since_survey_ = {};
  }
  useful_steps_ = tally.useful_steps;
  if (!observer_) return running_ > 0;
  if (!is_wanted() || running_ == 0) return false;
  kernels_.begin_time_slice(options_.seconds_between_looks);
  return true;
}

bool Driver::is_survey_due() const {
  constexpr double seconds_between_surveys = 0.5;
  if (!observer_ || (planned_steps_ >= 0 && kernels_.knows_counts())) return false;
  return !options_.has_brief_looks || since_survey_.seconds() > seconds_between_surveys;
}

// A GPU's runtime does not tell of every launch that it drops, and the loop would then launch for ever. One
// look without progress is no proof, since some launches only start or sort the samples.
void Driver::require_progress(const Tally& tally) {
  constexpr int most_idle_looks = 3;
  if (kernels_.packed() || tally.ended == kernels_.size()) return;
  const std::int64_t progress = tally.ended + tally.executed_steps + tally.useful_steps;
  idle_looks_ = std::exchange(progress_, progress) == progress ? idle_looks_ + 1 : 0;
  if (idle_looks_ < most_idle_looks) return;
  throw DeviceError(
      "the GPU's launches move no sample, and its driver gives no reason; the threads' stacks may not "
      "fit its memory");
}

bool Driver::is_wanted() {
  is_paused_ = is_paused_ || !observer_({useful_steps_, std::max<std::int64_t>(planned_steps_, 0), running_});
  return !is_paused_;
}

// Short launches while samples end fast; long ones for those that last, where launches are the main cost.
void Driver::adapt_steps_per_launch(int ran) {
  const int ended = ran - running_;
  if (ended < ran / 4 + 1) steps_per_launch_ = std::min(2 * steps_per_launch_, most_adaptive_steps);
  if (ended > ran / 2 + 1) steps_per_launch_ = std::max(steps_per_launch_ / 2, fewest_adaptive_steps);
}

int Driver::long_budget() const {
  if (!observer_) return INT32_MAX;
  // A launch lasts for about this many steps of a lane, but is never so short that its overhead shows. A time
  // slice ends only between chunks of many banks, so where a step is very costly, a launch takes just one.
  const int cost = kernels_.step_cost();
  const int lane_steps = (1 << 22) / cost;
  const int fewest_steps = std::max(1024 / cost, std::clamp((1 << 16) / cost, 1, 32));
  const int turns = std::max(running_ / kernels_.resident_lanes(), 1);
  // Each launch loads every sample again. Where time slices end it after a chunk of the usual size, the
  // budget need only keep that chunk short.
  constexpr int turns_beyond_a_chunk = 256;
  const bool relies_on_slices = options_.has_brief_looks && kernels_.packed() && options_.chunk_size == 0 &&
                                options_.variant != Variant::plain;
  return std::max(lane_steps / (relies_on_slices ? std::min(turns, turns_beyond_a_chunk) : turns),
                  fewest_steps);
}

void Driver::advance_until_compaction(const Selection& samples) {
  const int interval =
      std::min(options_.compact_every > 0 ? options_.compact_every : std::max(4 * steps_per_launch_, 16),
               long_budget());
  for (int done = 0; done < interval; done += steps_per_launch_) {
    kernels_.advance(launch(samples, std::min(steps_per_launch_, interval - done)));
  }
}

}  // namespace covey
