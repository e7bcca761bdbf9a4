#include "engine/outcome.hpp"

#include <algorithm>

#include "cluster/job.hpp"
#include "engine/stopwatch.hpp"

namespace covey::app {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Verdict sum_over_ranks(const Verdict& own) {
  const std::int64_t first = world().fold(own.first_failed_sample, std::ranges::min);
  return {world().sum(own.checked),
          world().sum(own.failed),
          world().max(own.worst_error),
          first,
          world().first_text(own.first_failed_sample == first ? own.first_failure : ""),
          world().sum(own.unchecked)};
}

std::vector<RankWork> gather_work(const RankWork& own) {
  std::vector<RankWork> all;
  for (std::string_view message : world().gather(std::string(bytes::of(&own))))
    all.push_back(bytes::take<RankWork>(message));
  return all;
}

}  // namespace

void Outcome::add_batch(const RunReport& report, std::int64_t samples, Study& study) {
  run.variant = report.variant;
  run.policy = report.policy;
  if (run.shape == LaunchShape{}) run.shape = report.shape;
  run.sample_steps += report.sample_steps;
  run.executed_steps += report.executed_steps;
  run.launches += report.launches;
  ranks.front().samples += samples;
  const Stopwatch verifying;
  if (const std::optional<Verdict> found = study.verify()) verdict = verdict.value_or(Verdict{}) += *found;
  verify_seconds += verifying.seconds();
  summary += study.summarize();
}

Outcome Outcome::over_all_ranks() const {
  Outcome all = *this;
  all.ranks = gather_work({ranks.front().samples, run.sample_steps, median(repeat_seconds)});
  for (double& seconds : all.repeat_seconds) seconds = world().max(seconds);
  all.run.seconds = median(all.repeat_seconds);
  all.run.sample_steps = world().sum(run.sample_steps);
  all.run.executed_steps = world().sum(run.executed_steps);
  all.run.launches = world().fold(run.launches, std::ranges::max);
  all.setup_seconds = world().max(setup_seconds);
  all.verify_seconds = world().max(verify_seconds);
  all.summary = world().sum(summary);
  if (world().any(verdict.has_value())) all.verdict = sum_over_ranks(verdict.value_or(Verdict{}));
  return all;
}

}  // namespace covey::app
